from django.db import models
from django.db.models import Q

from .base import Public, Record
from .items import Item
from .routers import Reaction
from .teams import Team, User


class Event(Public, Record):
    """An item's timeline when `item` is set; else a router's alert or the audit log. It is the source of webhooks."""

    team = models.ForeignKey(Team, models.CASCADE, related_name="events", db_index=False)
    item = models.ForeignKey(Item, models.CASCADE, null=True, related_name="events")
    reaction = models.ForeignKey(Reaction, models.SET_NULL, null=True, related_name="alerts", db_index=False)
    """Set on a router's alert."""
    type = models.CharField(max_length=48)
    actor = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    data = models.JSONField(default=dict)
    position = models.BigIntegerField(null=True)
    """Its place in its team's feed. It is given after commit, because ids can become visible out of order."""

    class Meta:
        ordering = ["id"]
        indexes = [
            models.Index(fields=["team", "type", "-id"], name="event_by_type"),
            models.Index(fields=["team", "position", "id"], name="event_by_position"),
            models.Index(fields=["reaction"], name="event_by_reaction", condition=Q(reaction__isnull=False)),
        ]


class Feed(models.Model):
    """The last position given to one of a team's events. Those who give positions take turns on this row."""

    team = models.OneToOneField(Team, models.CASCADE, related_name="+")
    head = models.BigIntegerField(default=0)


class FeedBatch(models.Model):
    """Positions that were given together: those after the batch before, up to `head`.

    A restored database gives the same positions again to other events, but under another `mark`. Batches outlive
    their events, so that erasure spoils no cursor.
    """

    team = models.ForeignKey(Team, models.CASCADE, related_name="+", db_index=False)
    head = models.BigIntegerField()
    mark = models.CharField(max_length=12, blank=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["team", "head"], name="one_batch_per_head")]
