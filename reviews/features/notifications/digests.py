"""When notifications are sent.

Events are batched by stream. A bookmark holds each stream's position in the team's feed, and the events after it go out
together as one message.
"""

from datetime import datetime, timedelta
from typing import NamedTuple

from django.conf import settings
from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from reviews.core.event_types import EventType
from reviews.engine.events import feed, notifications
from reviews.engine.workflow.eligibility import ROLE_TO_DECIDE
from reviews.models import WORKING, Event, Membership, Role, Team
from reviews.models.notifications import Bookmark, Channel, Topic

from .messages import WRITERS

QUIET_PERIOD = timedelta(seconds=30)
"""A batch is sent when it has had no new event for this long."""
MAX_WAIT = timedelta(minutes=2)
"""A batch that keeps growing is sent when its first event is this old."""
MIN_INTERVAL = timedelta(minutes=10)
"""The least time between two messages of one stream."""
IMPORT_QUIET_PERIOD = timedelta(minutes=30)
"""Replaces `QUIET_PERIOD` while imported items are being drafted, so that an import usually gives one message."""
IMPORT_MAX_WAIT = timedelta(hours=4)
"""Replaces `MAX_WAIT` for imported items."""

READERS = {
    Topic.WAITING: ROLE_TO_DECIDE,
    Topic.OVERDUE: ROLE_TO_DECIDE,
    Topic.NOTES: Role.VIEWER,
    Topic.FAULTS: Role.ADMIN,
}
"""The least role that gets email on each topic."""


class Stream(NamedTuple):
    topic: Topic
    events: Q
    of_imports: bool = False


_WAITING = Q(
    type__in=[
        EventType.ITEM_READY,
        EventType.ITEM_ASSIGNED,
        EventType.ITEM_ESCALATED,
        EventType.ITEM_ENDORSED,
        EventType.ITEM_STAGE_PASSED,
        EventType.ITEM_STAGE_REOPENED,
        EventType.ITEM_CHANGES_REQUESTED,
        EventType.ITEM_GUEST_EXPIRED,
    ]
) | Q(type=EventType.ITEM_UNDONE, data__has_key="withdrawn_from")
_ITEM_FAULT = Q(type__in=[EventType.ITEM_FAILED, EventType.ITEM_FALSE_CLAIM])

STREAMS = {
    "waiting": Stream(Topic.WAITING, _WAITING & Q(item__imported=False)),
    "imports waiting": Stream(Topic.WAITING, _WAITING & Q(item__imported=True), of_imports=True),
    "overdue": Stream(Topic.OVERDUE, Q(type=EventType.ITEM_OVERDUE) | (_WAITING & Q(item__overdue=True))),
    "item faults": Stream(Topic.FAULTS, _ITEM_FAULT & Q(item__imported=False)),
    "import faults": Stream(Topic.FAULTS, _ITEM_FAULT & Q(item__imported=True), of_imports=True),
    "undelivered": Stream(Topic.FAULTS, Q(type=EventType.ITEM_UNDELIVERED)),
    "stuck": Stream(Topic.FAULTS, Q(type=EventType.ITEM_STUCK)),
    "outages": Stream(
        Topic.FAULTS,
        Q(type__in=[EventType.PROVIDER_PAUSED, EventType.AUTO_APPROVAL_SUSPENDED])
        | Q(type=EventType.WEBHOOK_DISABLED, actor=None),
    ),
}


def send_due() -> None:
    teams = Team.objects.all() if settings.EMAIL_URL else Team.objects.exclude(channels=None)
    for team in teams:
        if not feed.catch_up(team, batches=10):
            continue
        head = feed.head(team)
        bookmarks = {bookmark.stream: bookmark for bookmark in Bookmark.objects.filter(team=team)}
        for name, stream in STREAMS.items():
            bookmark = bookmarks.get(name) or Bookmark.objects.get_or_create(team=team, stream=name)[0]
            if bookmark.position < head:
                _advance(team, stream, bookmark, head)


def _advance(team: Team, stream: Stream, bookmark: Bookmark, head: int) -> None:
    now = timezone.now()
    if bookmark.told_at and now - bookmark.told_at < MIN_INTERVAL:
        return
    events = feed.between(team, bookmark.position, head).filter(stream.events)
    times = events.values_list("created_at", flat=True)
    messages = []
    first = times.first()
    if first:
        last = times.last() or first
        if not _is_due(team, stream, first, last, now):
            return
        messages = _compose(team, stream.topic, events.order_by())
    with transaction.atomic():
        # Every worker runs this chore. The one that moves the bookmark stores the messages.
        unmoved = Bookmark.objects.filter(pk=bookmark.pk, position=bookmark.position)
        if unmoved.update(position=head, told_at=now if messages else bookmark.told_at):
            for message, to in messages:
                notifications.post(message, stream.topic, to)


def _is_due(team: Team, stream: Stream, first: datetime, last: datetime, now: datetime) -> bool:
    quiet_for = now - last
    waited = now - first
    if not stream.of_imports:
        return quiet_for >= QUIET_PERIOD or waited >= MAX_WAIT
    still_drafting = team.items.filter(state__in=WORKING, imported=True).exists()
    quiet_period = IMPORT_QUIET_PERIOD if still_drafting else QUIET_PERIOD
    return quiet_for >= quiet_period or waited >= IMPORT_MAX_WAIT


def _compose(
    team: Team, topic: Topic, events: QuerySet[Event]
) -> list[tuple[notifications.Message, Channel | Membership]]:
    """Each message with its recipient. Chat channels share one message, and each person gets their own."""
    write = WRITERS[topic]
    messages: list[tuple[notifications.Message, Channel | Membership]] = []
    channels = notifications.channels_for(team, topic)
    team_message = write(team, events, None) if channels else None
    if team_message:
        messages += [(team_message, channel) for channel in channels]
    if settings.EMAIL_URL:
        people = Membership.objects.at_least(READERS[topic]).filter(team=team).exclude(muted_topics__topic=topic)
        for member in people:
            message = write(team, events, member)
            if message:
                messages.append((message, member))
    return messages
