"""Long work on many rows, which a person starts after seeing its estimate, and can stop."""

from decimal import Decimal

from django.db import models
from django.utils import timezone

from .base import Public
from .items import Item
from .teams import Membership, User


class BulkRun(Public):
    class State(models.TextChoices):
        READY = "ready", "Not started"
        RUNNING = "running"
        DONE = "done"
        CANCELLED = "cancelled", "Stopped"
        FAILED = "failed"

    state = models.CharField(max_length=10, choices=State, default=State.READY)
    detail = models.TextField(blank=True)
    """Why it waits or failed."""
    estimate = models.JSONField(default=dict)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        abstract = True


class Study(BulkRun):
    """A backtest or an experiment: model calls about past items, which change none of them."""

    author = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    calls = models.PositiveIntegerField(default=0)
    unpriced_calls = models.PositiveIntegerField(default=0)
    known_cost = models.DecimalField(max_digits=16, decimal_places=8, default=0)

    class Meta:
        abstract = True

    @property
    def cost(self) -> Decimal | None:
        return None if self.unpriced_calls else self.known_cost


class Redo(BulkRun):
    """Drafts many items again, each on its pipeline's current version."""

    member = models.ForeignKey(Membership, models.CASCADE, related_name="+")
    with_touched = models.BooleanField(default=False)
    """Whether it also takes items that a person has edited or has open."""


class RedoRow(models.Model):
    class Outcome(models.TextChoices):
        WAITING = "waiting"
        REDONE = "redone"
        TOUCHED = "touched"
        REFUSED = "refused"

    redo = models.ForeignKey(Redo, models.CASCADE, related_name="rows", db_index=False)
    item = models.ForeignKey(Item, models.CASCADE, related_name="+")
    outcome = models.CharField(max_length=8, choices=Outcome, default=Outcome.WAITING)
    detail = models.TextField(blank=True)
    """Why it is passed over."""
    was_cancelled = models.BooleanField(default=False)
    """An item that someone cancels after the redo was planned stays cancelled."""

    class Meta:
        indexes = [models.Index(fields=["redo", "outcome", "item"], name="redo_row_next")]
