"""Who is told what by email and in chat, and the messages on their way."""

from django.db import models
from django.utils import timezone

from .base import Encrypted, Public
from .events import Event
from .items import Item
from .teams import Membership, Team


class Topic(models.TextChoices):
    WAITING = "waiting", "Items waiting for review"
    OVERDUE = "overdue", "Overdue items"
    FAULTS = "faults", "Faults"
    ALERTS = "alerts", "Router alerts"
    NOTES = "notes", "Notes"


CHANNEL_TOPICS = [topic for topic in Topic if topic != Topic.NOTES]
"""A note goes only to the people whom it is for."""


class Channel(Public):
    """A team's chat room."""

    team = models.ForeignKey(Team, models.CASCADE, related_name="channels")
    name = models.CharField(max_length=100)
    service = models.CharField(max_length=40)
    url_encrypted = models.TextField()
    topics = models.JSONField()
    created_at = models.DateTimeField(default=timezone.now)

    url = Encrypted()

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return self.name


class MutedTopic(models.Model):
    """A person gets email on every topic that they have not muted."""

    member = models.ForeignKey(Membership, models.CASCADE, related_name="muted_topics", db_index=False)
    topic = models.CharField(max_length=16, choices=Topic)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["member", "topic"], name="topic_is_muted_once")]


class Bookmark(models.Model):
    """How far into the team's feed one kind of news has been told."""

    team = models.ForeignKey(Team, models.CASCADE, related_name="+", db_index=False)
    stream = models.CharField(max_length=32)
    position = models.BigIntegerField(default=0)
    told_at = models.DateTimeField(null=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["team", "stream"], name="one_bookmark_per_stream")]


class Notification(Public):
    """One message for one channel, or for one person's mailbox."""

    class State(models.TextChoices):
        PENDING = "pending"
        SENT = "sent"
        FAILED = "failed"

    team = models.ForeignKey(Team, models.CASCADE, related_name="notifications")
    channel = models.ForeignKey(Channel, models.CASCADE, null=True, related_name="notifications")
    member = models.ForeignKey(Membership, models.CASCADE, null=True, related_name="notifications")
    topic = models.CharField(max_length=16, choices=Topic, blank=True)
    """Empty for a test."""
    subject = models.TextField()
    lines = models.JSONField(default=list)
    """A line that names an item is only a placeholder here. Its text is a `Mention`."""
    alert = models.ForeignKey(Event, models.CASCADE, null=True, related_name="notifications")
    """The router alert that its lines quote."""
    path = models.TextField(blank=True)
    """The page that the message links to."""
    state = models.CharField(max_length=10, choices=State, default=State.PENDING)
    error = models.TextField(blank=True)
    created_at = models.DateTimeField(default=timezone.now, db_index=True)

    class Meta:
        ordering = ["id"]

    def full_lines(self) -> list[str]:
        mentions = dict(self.mentions.values_list("place", "text"))
        return [mentions.get(place, line) for place, line in enumerate(self.lines)]


class Mention(models.Model):
    """A notification's line that names an item. It is a row of its own so that it is deleted with the item."""

    notification = models.ForeignKey(Notification, models.CASCADE, related_name="mentions")
    item = models.ForeignKey(Item, models.CASCADE, related_name="+")
    place = models.PositiveSmallIntegerField()
    text = models.TextField()
