"""The one exception to "records never change".

Deleting an item takes with it every row that points at it. `_erase_copies` lists the other places that hold its text.
"""

from collections.abc import Iterator
from datetime import timedelta
from typing import Any

from django.conf import settings
from django.db import connection
from django.db.models import Q, QuerySet
from django.utils import timezone

from reviews.core.event_types import EventType
from reviews.engine import events, workflow
from reviews.engine.events.notifications import name_of
from reviews.models import CLOSED, Item, ModelCall, User, WebhookDelivery
from reviews.models.imports import Import
from reviews.models.notifications import Notification
from reviews.models.requests import StoredAnswer
from reviews.models.routers import Correction, Question, RoutedEvent

BATCH = 100
TELLING = 20
"""A shorter text, such as a language code, would match calls about other items."""


def erase(item: Item, *, actor: User | None = None) -> None:
    """Remove an item in any state, leaving only a line with its id in the audit log."""
    with workflow.removing(item) as locked:
        _erase_copies(locked)
        events.audit(EventType.ITEM_ERASED, locked.team, actor=actor, id=locked.public_id)
    if connection.vendor == "sqlite" and not connection.in_atomic_block:
        with connection.cursor() as cursor:
            cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)")


def _erase_copies(item: Item) -> None:
    StoredAnswer.objects.filter(body__contains=item.public_id).delete()
    if item.imported:
        Import.objects.filter(pipeline=item.pipeline, stage=Import.Stage.DONE, created_at__lte=item.created_at).delete()
    routed = RoutedEvent.objects.filter(Q(reaction__item=item) | Q(burst__item=item))
    Question.objects.filter(pk__in=routed.values("question")).update(arguments={}, reason="")
    Correction.objects.filter(event__in=routed).update(arguments={})
    routed.update(text="(erased)", key="", arguments={}, reason="")
    for notification in Notification.objects.filter(team=item.team, created_at__gte=item.created_at):
        lines = ["(erased)" if line.startswith(name_of(item)) else line for line in notification.lines]
        if lines != notification.lines:
            Notification.objects.filter(pk=notification.pk).update(lines=lines)
    # Trials and routers log their calls without naming an item, so those are found by its text.
    texts = map(str, [*item.inputs.values(), *item.revisions.values_list("text", flat=True)])
    openings = [text[:200] for text in texts if len(text) >= TELLING]
    for pk, messages in ModelCall.objects.filter(team=item.team, item=None).values_list("pk", "messages").iterator():
        prompt = "\n".join(str(message.get("content")) for message in messages)
        if any(opening in prompt for opening in openings):
            ModelCall.objects.filter(pk=pk).update(messages=[], reply="")


def apply_retention() -> None:
    """Remove items that closed more than REDRAFT_RETENTION_DAYS ago, unless a webhook of theirs is undelivered."""
    if not settings.REDRAFT_RETENTION_DAYS:
        return
    cutoff = timezone.now() - timedelta(days=settings.REDRAFT_RETENTION_DAYS)
    undelivered = WebhookDelivery.objects.exclude(state=WebhookDelivery.State.DELIVERED).exclude(event__item=None)
    old = Item.objects.filter(closed_at__lt=cutoff).exclude(pk__in=undelivered.values("event__item"))
    for batch in _batches(old.filter(state__in=CLOSED)):
        workflow.remove_closed(batch)
    for batch in _batches(ModelCall.objects.filter(item=None, created_at__lt=cutoff)):
        ModelCall.objects.filter(pk__in=batch).delete()


def _batches(rows: QuerySet[Any]) -> Iterator[list[int]]:
    """Ids for the caller to delete, few at a time, so that nobody waits long for the database meanwhile."""
    while batch := list(rows.order_by("pk").values_list("pk", flat=True)[:BATCH]):
        yield batch
