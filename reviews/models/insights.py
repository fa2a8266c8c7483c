"""The counts behind Insights, and the standing of auto-approval. No row here holds an item's text."""

from django.db import models
from django.db.models import Q
from django.utils import timezone

from .items import Item
from .pipelines import Pipeline, PipelineVersion
from .teams import Team, User


class DayTally(models.Model):
    """The counts of the items that one pipeline version took on one day. It outlives them."""

    version = models.ForeignKey(PipelineVersion, models.CASCADE, related_name="+", db_index=False)
    day = models.DateField()
    counts = models.JSONField(default=dict)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["version", "day"], name="one_tally_a_day")]


class Counted(models.Model):
    """What an item has added to its tally, so that a later change replaces it."""

    item = models.OneToOneField(Item, models.CASCADE, primary_key=True, related_name="+")
    version = models.ForeignKey(PipelineVersion, models.CASCADE, null=True, related_name="+", db_index=False)
    day = models.DateField()
    counts = models.JSONField(null=True)
    """None once the item is approved or declined, and so counted for good."""


class TallyMark(models.Model):
    """How far the tallies have followed a team's feed of events."""

    team = models.OneToOneField(Team, models.CASCADE, related_name="+")
    position = models.BigIntegerField(default=0)


class AutoApproval(models.Model):
    class State(models.TextChoices):
        OFF = "off"
        ON = "on"
        SUSPENDED = "suspended"

    pipeline = models.OneToOneField(Pipeline, models.CASCADE, related_name="+")
    state = models.CharField(max_length=10, choices=State, default=State.OFF)
    cause = models.TextField(blank=True)
    """Why it is suspended."""
    changed_at = models.DateTimeField(default=timezone.now)

    tolerance = models.FloatField(default=0.05)
    sample_rate = models.FloatField(default=0.1)
    most_waiting = models.PositiveIntegerField(default=50)
    """With this many spot checks undecided, nothing is approved automatically."""

    version = models.ForeignKey(PipelineVersion, models.PROTECT, null=True, related_name="+")
    default_models = models.TextField(blank=True)
    addresses = models.TextField(blank=True)
    """With `version` and `default_models`, what it was earned for. A provider can change without a new version."""
    closer_look = models.PositiveSmallIntegerField(default=0)
    """How many of the next drafts go to people, because they have just found a miss."""
    approved = models.PositiveBigIntegerField(default=0)
    """Automatic approvals since it was last turned on."""


class Candidate(models.Model):
    """A draft of the kind that auto-approval takes, which went to people instead. It outlives its item."""

    item = models.OneToOneField(Item, models.SET_NULL, null=True, related_name="+")
    draft = models.PositiveIntegerField()
    """The revision's number."""
    version = models.ForeignKey(PipelineVersion, models.CASCADE, related_name="+", db_index=False)
    default_models = models.TextField(blank=True)
    addresses = models.TextField(blank=True)
    submitter = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    spot_check = models.BooleanField(default=False)
    missed = models.BooleanField(null=True)
    """Whether people did anything but approve it unedited. None until they decide."""
    decided_at = models.DateTimeField(null=True)

    class Meta:
        indexes = [
            models.Index(fields=["version", "-decided_at"], name="candidate_newest"),
            models.Index(fields=["version"], name="spot_check_waiting", condition=Q(spot_check=True, missed=None)),
        ]
