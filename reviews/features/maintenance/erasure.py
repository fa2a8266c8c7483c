"""The one exception to "records never change".

Deleting an item takes with it every row that points at it. Rows that must stay, without its text, are reached from it
by their keys too: nothing is found by searching for the text.
"""

from collections.abc import Iterator
from datetime import timedelta
from typing import Any

from django.conf import settings
from django.db import connection, transaction
from django.db.models import QuerySet
from django.utils import timezone

from reviews.core.event_types import EventType
from reviews.engine import events, workflow
from reviews.models import CLOSED, Item, ModelCall, SourceRequest, User, WebhookDelivery
from reviews.models.requests import StoredAnswer
from reviews.models.routers import Reaction

from . import routed_text

BATCH = 100


def erase(item: Item, *, actor: User | None = None) -> list[str]:
    """Remove an item in any state, leaving only a line with its id in the audit log.

    Returns the ids of other items that a router made from the same events. They are left for a person to judge.
    """
    with transaction.atomic():
        reaction = Reaction.objects.filter(item=item).first()
        # Before the item is locked, since a router takes its own lock first.
        related = routed_text.erase(reaction) if reaction else []
        with workflow.removing(item) as locked:
            StoredAnswer.objects.filter(items=locked).update(body="")
            # A pipeline's Try it may have had it as an example.
            locked.team.trials.filter(kind="pipeline", request__pipeline__examples__gt=0).delete()
            emptied = {"item": None, "payload": "null", "thread": "", "fingerprint": "", "detail": ""}
            locked.source_requests.update(outcome=SourceRequest.Outcome.ERASED, **emptied)
            if locked.thread:
                # The other messages of its conversation.
                SourceRequest.objects.filter(
                    source__pipeline=locked.pipeline_id, item=None, thread=locked.thread
                ).delete()
            events.audit(EventType.ITEM_ERASED, locked.team, actor=actor, id=locked.public_id)
    if connection.vendor == "sqlite" and not connection.in_atomic_block:
        with connection.cursor() as cursor:
            cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)")
    return related


def apply_retention() -> None:
    """Remove items that closed more than REDRAFT_RETENTION_DAYS ago, unless a webhook of theirs is undelivered."""
    if not settings.REDRAFT_RETENTION_DAYS:
        return
    cutoff = timezone.now() - timedelta(days=settings.REDRAFT_RETENTION_DAYS)
    undelivered = WebhookDelivery.objects.exclude(state__in=WebhookDelivery.SETTLED).exclude(event__item=None)
    old = Item.objects.filter(closed_at__lt=cutoff).exclude(pk__in=undelivered.values("event__item"))
    for batch in _batches(old.filter(state__in=CLOSED)):
        workflow.remove_closed(batch)
    for batch in _batches(ModelCall.objects.filter(item=None, created_at__lt=cutoff)):
        ModelCall.objects.filter(pk__in=batch).delete()


def _batches(rows: QuerySet[Any]) -> Iterator[list[int]]:
    """Ids for the caller to delete, few at a time, so that nobody waits long for the database meanwhile."""
    while batch := list(rows.order_by("pk").values_list("pk", flat=True)[:BATCH]):
        yield batch
