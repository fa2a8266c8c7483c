"""Deliveries are stored with the event that causes them, body and all, so what is sent cannot change later."""

import json
from collections.abc import Iterable
from typing import Any

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from reviews.core.event_types import EventType
from reviews.engine.steps import queue
from reviews.engine.steps.job import Lane, StepKind
from reviews.models import Event, Item, Step, Team, User, WebhookDelivery, WebhookEndpoint
from reviews.models import State as ItemState
from reviews.models.base import derived_public_id
from reviews.models.statements import rows_where

DELIVER = StepKind("deliver", Lane.DELIVERY)

State = WebhookDelivery.State


def announce(event: Event) -> None:
    """Store a delivery for each endpoint that wants the event, in the caller's transaction.

    An event without an item goes only to the endpoints of the whole team.
    """
    pipeline_id = event.item.pipeline_id if event.item else None
    for endpoint in rows_where(WebhookEndpoint, "team_id", event.team_id):
        if event.type in endpoint.events and endpoint.pipeline_id in (None, pipeline_id):
            deliver(event, endpoint)


def deliver(event: Event, endpoint: WebhookEndpoint) -> WebhookDelivery:
    body = body_of(event)
    public_id = derived_public_id(event.public_id, endpoint.public_id)
    delivery = WebhookDelivery.objects.create(public_id=public_id, endpoint=endpoint, event=event, body=body)
    _enqueue([(delivery.pk, endpoint.pk)])
    return delivery


def body_of(event: Event) -> str:
    return json.dumps(payload(event), ensure_ascii=False)


def payload(event: Event) -> dict[str, Any]:
    """Only `item.approved` carries the draft's text, so a receiver cannot publish unapproved work by mistake."""
    data = dict(event.data)
    if item := event.item:
        data |= {
            "id": item.public_id,
            "pipeline": item.pipeline.slug if item.pipeline else None,
            "external_id": item.external_id or None,
            "thread": item.thread or None,
            "metadata": item.metadata,
        }
        if event.type == EventType.ITEM_APPROVED:
            data |= approved_content(item, event.data["revision"])
    return {"type": event.type, "timestamp": event.created_at.isoformat(), "data": data}


def of_approval(item: Item) -> list[WebhookDelivery]:
    if item.state != ItemState.APPROVED:
        return []
    sent = WebhookDelivery.objects.filter(event__item=item, event__type=EventType.ITEM_APPROVED)
    return list(sent.select_related("endpoint").defer("body", "shaped").prefetch_related("attempts"))


def is_overtaken(delivery: WebhookDelivery) -> bool:
    """Whether its endpoint has had the same event of a later item in the thread."""
    item = delivery.event.item
    if not (item and item.thread):
        return False
    later = Item.objects.in_thread(item.pipeline_id, item.thread).filter(pk__gt=item.pk)
    alike = WebhookDelivery.objects.filter(endpoint=delivery.endpoint_id, event__type=delivery.event.type)
    return alike.filter(event__item__in=later, state=State.DELIVERED).exists()


def failed(team: Team) -> QuerySet[WebhookDelivery]:
    """The deliveries that were refused, or whose retries ran out. None of them has arrived."""
    deliveries = WebhookDelivery.objects.filter(endpoint__team=team, state=State.FAILED)
    return deliveries.exclude(event__type=EventType.WEBHOOK_TEST)


@transaction.atomic
def replay_failed(team: Team, *, endpoint: WebhookEndpoint | None = None, actor: User | None = None) -> int:
    """Send the team's failed deliveries again, or one endpoint's. Returns how many."""
    count = resend(failed(team).filter(endpoint=endpoint) if endpoint else failed(team))
    if count:
        Event.objects.create(team=team, type=EventType.WEBHOOK_REPLAYED, actor=actor, data={"deliveries": count})
    return count


@transaction.atomic
def redeliver(delivery: WebhookDelivery, *, actor: User | None = None) -> None:
    """Send one delivery now, under its old id, whatever became of it before."""
    if not resend(WebhookDelivery.objects.filter(pk=delivery.pk), insist=True):
        hurry(waiting_steps(delivery.endpoint).filter(args__delivery=delivery.pk))
    data = {"deliveries": 1, "id": delivery.message_id}
    Event.objects.create(team=delivery.endpoint.team, type=EventType.WEBHOOK_REPLAYED, actor=actor, data=data)


@transaction.atomic
def dismiss(delivery: WebhookDelivery, *, actor: User) -> None:
    given_up = WebhookDelivery.objects.filter(pk=delivery.pk, state__in=WebhookDelivery.GIVEN_UP)
    if given_up.update(state=State.DISMISSED):
        data = {"id": delivery.message_id}
        Event.objects.create(team=delivery.endpoint.team, type=EventType.WEBHOOK_DISMISSED, actor=actor, data=data)


def resend(deliveries: QuerySet[WebhookDelivery], **args: bool) -> int:
    """Give a fresh round of attempts to those that have no step. The lock keeps two callers from both doing so."""
    idle = deliveries.exclude(state=State.PENDING).select_for_update(no_key=True, of=["self"]).order_by("id")
    found = list(idle.values_list("pk", "endpoint_id"))
    for start in range(0, len(found), 1000):
        batch = found[start : start + 1000]
        WebhookDelivery.objects.filter(pk__in=[pk for pk, _ in batch]).update(state=State.PENDING, in_flight=False)
        _enqueue(batch, **args)
    return len(found)


def waiting_steps(endpoint: WebhookEndpoint) -> QuerySet[Step]:
    """The endpoint's retries whose time has not come."""
    return Step.objects.filter(kind=DELIVER.name, group=_group(endpoint.pk), worker="", run_at__gt=timezone.now())


def hurry(steps: QuerySet[Step], **changes: Any) -> None:
    queue.reschedule(steps, run_at=timezone.now(), **changes)


def approved_content(item: Item, number: int) -> dict[str, Any]:
    approved = item.shown if item.shown and item.shown.number == number else item.revisions.get(number=number)
    files = {"files": approved.files} if approved.files else {}
    return {"text": approved.text, "fields": approved.fields, **files, **item.proposal}


def _enqueue(deliveries: Iterable[tuple[int, int]], **args: Any) -> None:
    queue.enqueue_all(
        [queue.build(DELIVER, group=_group(endpoint), delivery=pk, **args) for pk, endpoint in deliveries]
    )


def _group(endpoint_id: int) -> str:
    return f"endpoint:{endpoint_id}"
