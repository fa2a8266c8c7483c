"""When a team hears its news. Events gather behind a bookmark in the feed, and go out together as one message."""

from datetime import datetime, timedelta
from typing import NamedTuple

from django.conf import settings
from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from reviews.core.event_types import EventType
from reviews.engine.events import feed, notifications
from reviews.models import WORKING, Event, Membership, Role, Team
from reviews.models.notifications import Bookmark, Channel, Topic

from .messages import WRITERS

QUIET = timedelta(seconds=30)
"""News goes out when nothing has been added to it for this long,"""
GATHER = timedelta(minutes=2)
"""or when its first event is this old,"""
SPACING = timedelta(minutes=10)
"""but never sooner than this after the stream's last message."""
STALL = timedelta(minutes=30)
"""An import's news waits for its last item, unless the import adds nothing for this long,"""
LONGEST_IMPORT = timedelta(hours=4)
"""or has been going for this long."""

READERS = {Topic.WAITING: Role.REVIEWER, Topic.OVERDUE: Role.REVIEWER, Topic.FAULTS: Role.ADMIN}
"""The least role that gets email on each topic."""


class Stream(NamedTuple):
    topic: Topic
    events: Q
    of_imports: bool = False


_WAITING = Q(
    type__in=[EventType.ITEM_READY, EventType.ITEM_ASSIGNED, EventType.ITEM_ESCALATED, EventType.ITEM_ENDORSED]
)
_ITEM_FAULT = Q(type__in=[EventType.ITEM_FAILED, EventType.ITEM_FALSE_CLAIM])

STREAMS = {
    "waiting": Stream(Topic.WAITING, _WAITING & Q(item__imported=False)),
    "imports waiting": Stream(Topic.WAITING, _WAITING & Q(item__imported=True), of_imports=True),
    "overdue": Stream(Topic.OVERDUE, Q(type=EventType.ITEM_OVERDUE)),
    "item faults": Stream(Topic.FAULTS, _ITEM_FAULT & Q(item__imported=False)),
    "import faults": Stream(Topic.FAULTS, _ITEM_FAULT & Q(item__imported=True), of_imports=True),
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
    if bookmark.told_at and now - bookmark.told_at < SPACING:
        return
    events = feed.between(team, bookmark.position, head).filter(stream.events)
    times = events.values_list("created_at", flat=True)
    messages = []
    if first := times.first():
        if not _is_ripe(team, stream, first, times.last() or first, now):
            return
        messages = _compose(team, stream.topic, events.order_by())
    with transaction.atomic():
        # Every worker runs this chore. The one that moves the bookmark stores the messages.
        unmoved = Bookmark.objects.filter(pk=bookmark.pk, position=bookmark.position)
        if unmoved.update(position=head, told_at=now if messages else bookmark.told_at):
            for message, to in messages:
                notifications.post(message, stream.topic, to)


def _is_ripe(team: Team, stream: Stream, first: datetime, last: datetime, now: datetime) -> bool:
    if not stream.of_imports:
        return now - last >= QUIET or now - first >= GATHER
    going = team.items.filter(state__in=WORKING, imported=True).exists()
    return now - last >= (STALL if going else QUIET) or now - first >= LONGEST_IMPORT


def _compose(
    team: Team, topic: Topic, events: QuerySet[Event]
) -> list[tuple[notifications.Message, Channel | Membership]]:
    write = WRITERS[topic]
    messages: list[tuple[notifications.Message, Channel | Membership]] = []
    if (channels := notifications.channels_for(team, topic)) and (message := write(team, events, None)):
        messages += [(message, channel) for channel in channels]
    if settings.EMAIL_URL:
        people = Membership.objects.at_least(READERS[topic]).filter(team=team).exclude(muted_topics__topic=topic)
        messages += [(message, member) for member in people if (message := write(team, events, member))]
    return messages
