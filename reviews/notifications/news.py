"""What a batch of events means to one person, or with None to the whole team. Only what still holds is told."""

from collections.abc import Callable

from django.db.models import QuerySet
from django.template.defaultfilters import pluralize
from django.urls import NoReverseMatch, reverse

from ..desk.queue import URGENCY, Queue
from ..models import OPEN, Event, Item, Membership, State, Team
from ..models.notifications import Topic
from .outbox import Message

NAMED = 5


def waiting(team: Team, events: QuerySet[Event], member: Membership | None) -> Message | None:
    if member:
        items = Queue(member).mine.filter(pk__in=events.exclude(actor=member.user).values("item"))
    else:
        items = team.items.filter(state=State.IN_REVIEW, pending=None, pk__in=events.values("item"))
    return _about(items, f"waiting for {'you' if member else 'review'}", _page("review"))


def overdue(team: Team, events: QuerySet[Event], member: Membership | None) -> Message | None:
    items = Queue(member).mine if member and not member.is_admin else team.items.filter(state__in=OPEN)
    return _about(items.filter(pk__in=events.values("item")), "overdue", _page("items"))


def faults(team: Team, events: QuerySet[Event], member: Membership | None) -> Message | None:
    found = [*_outages(team, events), *_item_faults(team, events)]
    if len(found) <= 1:
        return next(iter(found), None)
    lines = [f"{fault.subject}: {fault.lines[0]}" for fault in found]
    return Message(f"{len(found)} faults need attention", _cut(lines, len(lines)), _page("status"))


WRITERS: dict[Topic, Callable[[Team, QuerySet[Event], Membership | None], Message | None]] = {
    Topic.WAITING: waiting,
    Topic.OVERDUE: overdue,
    Topic.FAULTS: faults,
}


def _outages(team: Team, events: QuerySet[Event]) -> list[Message]:
    slugs = {data["slug"] for data in events.filter(type="provider.paused").values_list("data", flat=True)}
    ids = {data["endpoint"] for data in events.filter(type="webhook.disabled").values_list("data", flat=True)}
    paused = [
        Message(f"The provider “{provider}” is paused", [provider.paused_reason, "Its items wait."], _page("status"))
        for provider in team.providers.filter(slug__in=slugs).exclude(paused_at=None)
    ]
    disabled = [
        Message(
            f"The webhook endpoint at {endpoint.host} is disabled",
            [endpoint.disabled_reason, "Its deliveries are kept, and are sent when you enable it."],
            _page("webhook", endpoint.public_id),
        )
        for endpoint in team.endpoints.filter(public_id__in=ids).exclude(disabled_reason="")
    ]
    return paused + disabled


def _item_faults(team: Team, events: QuerySet[Event]) -> list[Message]:
    found = []
    failed = team.items.filter(state=State.FAILED, pk__in=events.filter(type="item.failed").values("item"))
    if count := failed.count():
        lines = [f"{_name(item)}. {item.detail}" for item in _first(failed)]
        path = _page("items")
        found.append(Message(f"{count:,} item{pluralize(count)} failed", _cut(lines, count), f"{path}?state=failed"))
    untrue = team.items.filter(pk__in=events.filter(type="item.false_claim").values("item"))
    if count := untrue.count():
        subject = f"An agent's claim proved false in {count:,} item{pluralize(count)}"
        found.append(_listing(subject, untrue, count, _page("items")))
    return found


def _about(items: QuerySet[Item], condition: str, path: str) -> Message | None:
    if count := items.count():
        return _listing(f"{count:,} {pluralize(count, 'item is,items are')} {condition}", items, count, path)
    return None


def _listing(subject: str, items: QuerySet[Item], count: int, path: str) -> Message:
    first = _first(items)
    link = _page("item", first[0].public_id) if count == len(first) == 1 else path
    return Message(subject, _cut([_name(item) for item in first], count), link)


def _first(items: QuerySet[Item]) -> list[Item]:
    return list(items.select_related("pipeline").order_by(*URGENCY)[:NAMED])


def _name(item: Item) -> str:
    return f"{item.title} ({item.pipeline})" if item.pipeline else item.title


def _cut(lines: list[str], count: int) -> list[str]:
    return [*lines[:NAMED], f"and {count - NAMED:,} more"] if count > NAMED else lines


def _page(name: str, *arguments: str) -> str:
    try:
        return reverse(name, args=arguments)
    except NoReverseMatch:
        return "/"
