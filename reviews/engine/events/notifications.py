"""Messages are stored with a step each, so that a restart or an outage loses none."""

from collections.abc import Sequence
from datetime import timedelta
from typing import NamedTuple

from django.db import transaction
from django.utils import timezone

from agents.words import storable
from reviews.engine.steps import queue
from reviews.engine.steps.job import Lane, StepKind
from reviews.models import Event, Item, Membership, Team
from reviews.models.base import ERASED
from reviews.models.notifications import Channel, Mention, Notification, Topic

NOTIFY = StepKind("notify", Lane.DELIVERY)

KEPT = timedelta(days=7)
LINE = 200
LINES = 8


class ItemLine(NamedTuple):
    """A line that holds an item's words, and so must go when the item does."""

    item: Item
    text: str


Line = str | ItemLine


class Message(NamedTuple):
    subject: str
    """It holds no item's words."""
    lines: Sequence[Line] = ()
    path: str = ""
    """The page to link to, such as `/review/`."""


@transaction.atomic
def alert(event: Event, subject: str, lines: Sequence[str] = (), *, path: str = "") -> int:
    """Tell the team's channels that take alerts, without batching. Returns how many there are.

    It joins the caller's transaction. `lines` may quote the text in `event`, and are cut to a readable size.
    """
    channels = channels_for(event.team, Topic.ALERTS)
    for channel in channels:
        post(Message(subject, lines, path), Topic.ALERTS, channel, alert=event)
    return len(channels)


def channels_for(team: Team, topic: Topic) -> list[Channel]:
    return [channel for channel in team.channels.all() if topic in channel.topics]


def post(message: Message, topic: str, to: Channel | Membership, *, alert: Event | None = None) -> Notification:
    """Store a message for a channel or a mailbox, in the caller's transaction."""
    channel, member = (to, None) if isinstance(to, Channel) else (None, to)
    lines = message.lines[:LINES]
    notification = Notification.objects.create(
        team_id=to.team_id,
        channel=channel,
        member=member,
        topic=topic,
        subject=_one_line(message.subject),
        lines=[ERASED if isinstance(line, ItemLine) else _one_line(line) for line in lines],
        alert=alert,
        path=message.path,
    )
    Mention.objects.bulk_create(
        Mention(notification=notification, item=line.item, place=place, text=_one_line(line.text))
        for place, line in enumerate(lines)
        if isinstance(line, ItemLine)
    )
    queue.enqueue(NOTIFY, group=f"channel:{channel.pk}" if channel else "email", notification=notification.pk)
    return notification


@transaction.atomic
def send_test(to: Channel | Membership) -> Notification:
    return post(Message("This is a test from Redraft", [f"Messages about {to.team} will arrive here."]), "", to)


def forget_old_messages() -> None:
    old = Notification.objects.filter(created_at__lt=timezone.now() - KEPT)
    old.exclude(state=Notification.State.PENDING).delete()


def _one_line(text: str) -> str:
    line = " ".join(storable(text).split())
    return line if len(line) <= LINE else f"{line[: LINE - 1]}…"


def line_about(item: Item, remark: str = "") -> ItemLine:
    name = f"{item.title} ({item.pipeline})" if item.pipeline else item.title
    return ItemLine(item, f"{name}. {remark}" if remark else name)
