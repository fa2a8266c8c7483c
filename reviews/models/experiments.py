"""Candidates for a pipeline's settings, tried on past items and on a share of new ones."""

from functools import cached_property

from django.db import models
from django.utils import timezone

from agents.critics import parse_critic
from agents.recipe import Recipe
from reviews.core.specs import PipelineSpec

from .base import Public
from .bulk_runs import Study
from .items import Item
from .pipelines import PipelineVersion, newest_references, recipe_of
from .teams import User


class Experiment(Study):
    version = models.ForeignKey(PipelineVersion, models.CASCADE, related_name="experiments")
    """The pipeline's current one at the time. Its critics judge both the old drafts and the new."""
    config = models.JSONField()
    """The candidate, which need not be saved."""
    critics = models.JSONField(default=list)
    """The config of each of the candidate's critics."""
    name = models.CharField(max_length=500)
    set_name = models.CharField(max_length=100, blank=True)
    """With one, its items are a saved set, which later experiments can run on."""

    @cached_property
    def spec(self) -> PipelineSpec:
        return PipelineSpec.model_validate(self.config)

    @cached_property
    def recipe(self) -> Recipe:
        return recipe_of(
            self.spec,
            [parse_critic(config) for config in self.critics],
            newest_references(self.version.pipeline.team_id, self.spec),
        )


class Pairing(models.Model):
    """One item in an experiment: what its own writer did, and what the candidate does. Each is a `Side` as JSON."""

    experiment = models.ForeignKey(Experiment, models.CASCADE, related_name="pairings", db_index=False)
    item = models.ForeignKey(Item, models.CASCADE, related_name="+")
    old = models.JSONField(null=True)
    new = models.JSONField(null=True)
    failures = models.PositiveSmallIntegerField(default=0)
    done = models.BooleanField(default=False)

    class Meta:
        indexes = [models.Index(fields=["experiment", "done", "failures", "id"], name="pairing_next")]


class Vote(models.Model):
    """Which of a pairing's drafts a person preferred, without knowing which was which."""

    pairing = models.ForeignKey(Pairing, models.CASCADE, related_name="votes", db_index=False)
    user = models.ForeignKey(User, models.PROTECT, related_name="+")
    score = models.SmallIntegerField()
    """1 for the new draft, -1 for the old, 0 for neither."""

    class Meta:
        constraints = [models.UniqueConstraint(fields=["pairing", "user"], name="one_vote_per_person")]


class LiveTrial(Public):
    """Sends a share of new items to a candidate, and as many to the version in use, to compare what people decide."""

    class State(models.TextChoices):
        RUNNING = "running"
        PROMOTED = "promoted"
        STOPPED = "stopped"
        OVERTAKEN = "overtaken", "Ended by a new version"

    baseline = models.ForeignKey(PipelineVersion, models.CASCADE, related_name="+")
    candidate = models.OneToOneField(PipelineVersion, models.CASCADE, related_name="live_trial")
    percent = models.PositiveSmallIntegerField()
    state = models.CharField(max_length=10, choices=State, default=State.RUNNING)
    created_at = models.DateTimeField(default=timezone.now)
    ended_at = models.DateTimeField(null=True)

    @property
    def is_running(self) -> bool:
        return self.state == self.State.RUNNING


class Entrant(models.Model):
    """An item that chance put on one side of a live trial. It counts for that side whatever happens to it."""

    trial = models.ForeignKey(LiveTrial, models.CASCADE, related_name="entrants")
    item = models.OneToOneField(Item, models.CASCADE, primary_key=True, related_name="+")
    with_candidate = models.BooleanField()
