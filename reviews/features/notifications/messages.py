"""What a batch of events means to one person, or with None to the whole team. Only what still holds is told."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from django.db.models import Exists, OuterRef, QuerySet
from django.template.defaultfilters import pluralize
from django.urls import reverse

from reviews.core.event_types import EventType
from reviews.engine.events.notifications import ItemLine, Line, Message, line_about
from reviews.engine.providers import pausing
from reviews.engine.workflow import stuck
from reviews.engine.workflow.eligibility import AWAITS_DECISION
from reviews.engine.workflow.review_queue import MOST_URGENT_FIRST, Queue
from reviews.models import OPEN, Event, Item, Membership, State, Team, WebhookDelivery
from reviews.models.insights import AutoApproval
from reviews.models.notifications import Topic

NAMED = 5
"""A message names this many items, and counts the rest."""
CHUNK = 900
"""Ids in one query."""


class Found(NamedTuple):
    total: int
    first: list[Item]


def waiting(team: Team, events: QuerySet[Event], member: Membership | None) -> Message | None:
    if member:
        found = _find(Queue(member).waiting(), events.exclude(actor=member.user))
    else:
        found = _find(team.items.filter(AWAITS_DECISION), events)
    return _about(found, f"waiting for {'you' if member else 'review'}", reverse("review"))


def overdue(team: Team, events: QuerySet[Event], member: Membership | None) -> Message | None:
    """Admins and channels hear when an item falls due. A reviewer hears then, or when it reaches their queue late."""
    if member and not member.is_admin:
        found = _find(Queue(member).waiting(), events.exclude(actor=member.user))
    else:
        found = _find(team.items.filter(state__in=OPEN), events.filter(type=EventType.ITEM_OVERDUE))
    return _about(found, "overdue", f"{reverse('items')}?mark=overdue")


def faults(team: Team, events: QuerySet[Event], member: Membership | None) -> Message | None:
    found = [*_outages(team, events), *_stuck(team, events), *_item_faults(team, events)]
    if len(found) <= 1:
        return next(iter(found), None)
    lines = [_in_one_line(fault) for fault in found]
    return Message(f"{len(found)} faults need attention", _cut(lines, len(lines)), reverse("status"))


WRITERS: dict[Topic, Callable[[Team, QuerySet[Event], Membership | None], Message | None]] = {
    Topic.WAITING: waiting,
    Topic.OVERDUE: overdue,
    Topic.FAULTS: faults,
}


def _in_one_line(fault: Message) -> Line:
    first = fault.lines[0]
    if isinstance(first, ItemLine):
        return ItemLine(first.item, f"{fault.subject}: {first.text}")
    return f"{fault.subject}: {first}"


def _outages(team: Team, events: QuerySet[Event]) -> list[Message]:
    providers = _named_in(events, EventType.PROVIDER_PAUSED, "slug")
    endpoints = _named_in(events, EventType.WEBHOOK_DISABLED, "endpoint")
    pipelines = _named_in(events, EventType.AUTO_APPROVAL_SUSPENDED, "slug")
    paused = [
        Message(str(pause), [pause.reason, "Its items wait, and resume by themselves."], reverse("status"))
        for pause in pausing.of_team(team).filter(provider__slug__in=providers)
    ]
    disabled = [
        Message(
            f"The webhook endpoint at {endpoint.host} is disabled",
            [endpoint.disabled_reason, "Its deliveries are kept, and are sent when you enable it."],
            reverse("webhook", args=[endpoint.public_id]),
        )
        for endpoint in team.endpoints.filter(public_id__in=endpoints).exclude(disabled_reason="")
    ]
    suspended = [
        Message(
            f"Auto-approval for “{each.pipeline}” is suspended",
            [each.cause, "Every draft goes to people."],
            reverse("auto_approval"),
        )
        for each in AutoApproval.objects.filter(pipeline__team=team, pipeline__slug__in=pipelines, state="suspended")
    ]
    return paused + disabled + suspended


def _named_in(events: QuerySet[Event], event_type: EventType, key: str) -> set[str]:
    """The values under `key` in the data of the events of one type."""
    return {data[key] for data in events.filter(type=event_type).values_list("data", flat=True)}


def _stuck(team: Team, events: QuerySet[Event]) -> list[Message]:
    """One message for each pipeline and cause, since the cure is the same for all of its items."""
    reported = set(events.filter(type=EventType.ITEM_STUCK).values_list("item", flat=True))
    messages = []
    for group in stuck.find(team) if reported else ():
        if not reported.isdisjoint(group.item_ids):
            count = len(group.item_ids)
            where = f" in “{group.pipeline}”" if group.pipeline else ""
            subject = f"{count:,} {pluralize(count, 'item is,items are')} stuck{where}"
            messages.append(Message(subject, [group.obstacle.cause, group.obstacle.way_out], reverse("status")))
    return messages


def _item_faults(team: Team, events: QuerySet[Event]) -> list[Message]:
    messages = []
    count, first = _find(team.items.filter(state=State.FAILED), events.filter(type=EventType.ITEM_FAILED))
    if count:
        lines = _cut([line_about(item, item.detail) for item in first], count)
        messages.append(Message(f"{count:,} item{pluralize(count)} failed", lines, f"{reverse('items')}?state=failed"))
    given_up = WebhookDelivery.objects.filter(event__item=OuterRef("pk"), state__in=WebhookDelivery.GIVEN_UP)
    lost = _find(team.items.filter(Exists(given_up)), events.filter(type=EventType.ITEM_UNDELIVERED))
    if lost.total:
        subject = f"The delivery of {lost.total:,} item{pluralize(lost.total)} needs an admin"
        messages.append(_listing(subject, lost, reverse("status")))
    untrue = _find(team.items.all(), events.filter(type=EventType.ITEM_FALSE_CLAIM))
    if untrue.total:
        subject = f"An agent's claim proved false in {untrue.total:,} item{pluralize(untrue.total)}"
        messages.append(_listing(subject, untrue, reverse("items")))
    return messages


def _find(items: QuerySet[Item], events: QuerySet[Event]) -> Found:
    """Those of `items` that the events are about.

    Not a subquery: just after an import, PostgreSQL's statistics are stale, and it would run that once for each item.
    """
    ids = sorted(set(events.values_list("item", flat=True)))
    total = 0
    first: list[Item] = []
    for start in range(0, len(ids), CHUNK):
        chunk = items.filter(pk__in=ids[start : start + CHUNK])
        total += chunk.count()
        if total and len(first) < NAMED:
            first += chunk.select_related("pipeline").order_by(*MOST_URGENT_FIRST)[: NAMED - len(first)]
    return Found(total, first)


def _about(found: Found, condition: str, path: str) -> Message | None:
    subject = f"{found.total:,} {pluralize(found.total, 'item is,items are')} {condition}"
    return _listing(subject, found, path) if found.total else None


def _listing(subject: str, found: Found, path: str) -> Message:
    link = reverse("item", args=[found.first[0].public_id]) if found.total == len(found.first) == 1 else path
    return Message(subject, _cut([line_about(item) for item in found.first], found.total), link)


def _cut(lines: Sequence[Line], count: int) -> Sequence[Line]:
    return [*lines[:NAMED], f"and {count - NAMED:,} more"] if count > NAMED else lines
