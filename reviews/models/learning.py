"""Backtests, labels from outside the queue, and proposed changes. What holds an item's words goes with that item."""

from functools import cached_property
from typing import Any

from django.db import models
from django.db.models import Q
from django.db.models.deletion import Collector
from django.utils import timezone

from agents.critics import parse_critic
from agents.critics.base import CriticSpec

from .base import Public
from .bulk_runs import Study
from .decisions import Comment
from .items import Revision
from .pipelines import CriticVersion, Pipeline, PipelineVersion
from .teams import User


class ExampleFile(Public):
    """One import of labelled examples."""

    pipeline = models.ForeignKey(Pipeline, models.CASCADE, related_name="example_files")
    name = models.CharField(max_length=200)
    author = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)


class Example(models.Model):
    """A draft that was judged elsewhere. Backtests use it; it is never an item."""

    file = models.ForeignKey(ExampleFile, models.CASCADE, related_name="examples")
    row = models.PositiveIntegerField()
    inputs = models.JSONField(default=dict)
    text = models.TextField()
    good = models.BooleanField()
    fingerprint = models.CharField(max_length=64)


class BlindReview(models.Model):
    """A person's opinion of a past draft, given without seeing its checks. It changes no item."""

    class Answer(models.TextChoices):
        GOOD = "good"
        BAD = "bad"
        SKIPPED = "skipped"

    revision = models.OneToOneField(Revision, models.CASCADE, related_name="blind_review")
    reviewer = models.ForeignKey(User, models.PROTECT, related_name="+")
    answer = models.CharField(max_length=8, choices=Answer, blank=True)
    drawn_at = models.DateTimeField()
    """The same for the drafts of one sample."""

    class Meta:
        ordering = ["id"]


class Search(models.Model):
    """The last search for proposals in a pipeline's decisions."""

    pipeline = models.OneToOneField(Pipeline, models.CASCADE, related_name="search")
    last_decision = models.BigIntegerField(default=0)
    """The id of the newest decision, in any pipeline, when it began."""
    finished_at = models.DateTimeField(null=True)
    summary = models.TextField(blank=True)


class Proposal(Public):
    """One change to one setting of a critic, or of the pipeline itself: `old` becomes `new`."""

    class Kind(models.TextChoices):
        FORBID = "forbid", "Forbid a phrase"
        REQUIRE = "require", "Require a phrase"
        CHECKLIST = "checklist", "Add a checklist line"
        INSTRUCTION = "instruction", "Instruct the writer"
        RELAX = "relax", "Relax a rule"
        EXCEPTION = "exception", "Tell a critic to allow"

    class State(models.TextChoices):
        OPEN = "open"
        ACCEPTED = "accepted"
        DISMISSED = "dismissed"
        UNDONE = "undone"

    pipeline = models.ForeignKey(Pipeline, models.CASCADE, related_name="proposals")
    kind = models.CharField(max_length=12, choices=Kind)
    text = models.TextField()
    """The phrase, line or finding, as people read it."""
    critic = models.CharField(max_length=64, blank=True)
    """The slug of the critic to change, which may have yet to be made. Empty for the writer."""
    old = models.JSONField(null=True)
    new = models.JSONField(null=True)
    worded_by = models.CharField(max_length=200, blank=True)
    """The model, when one wrote the text."""
    state = models.CharField(max_length=10, choices=State, default=State.OPEN)
    version = models.ForeignKey(PipelineVersion, models.PROTECT, null=True, related_name="+")
    """What accepting it, or undoing that, made."""
    decided_by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    decided_at = models.DateTimeField(null=True)
    created_at = models.DateTimeField(default=timezone.now)


def with_its_proposal(collector: Collector, field: Any, sources: Any, using: str) -> None:
    """A proposal may repeat the words of any of its sources, so it is deleted with the first of them."""
    models.CASCADE(collector, field, sources, using)
    collector.collect(Proposal.objects.filter(pk__in=sources.values("proposal")), fail_on_restricted=False)


class ProposalSource(models.Model):
    """What a proposal was drawn from: a comment, an edit, or a finding marked as not a problem."""

    proposal = models.ForeignKey(Proposal, models.CASCADE, related_name="sources")
    revision = models.ForeignKey(Revision, with_its_proposal, related_name="+")
    comment = models.ForeignKey(Comment, models.CASCADE, null=True, related_name="+")
    words = models.TextField(blank=True)
    """Without a comment: what the edit removed or added, or the finding."""

    class Meta:
        ordering = ["id"]


class Backtest(Study):
    version = models.ForeignKey(PipelineVersion, models.CASCADE, related_name="backtests")
    """Its model runs a critic that names none."""
    config = models.JSONField()
    """The critic under test, which need not be saved."""
    current = models.ForeignKey(CriticVersion, models.CASCADE, null=True, related_name="+")
    """That critic's saved version at the time."""
    compared = models.BooleanField(default=False)
    """Whether `current` differs from the critic under test, and so is judged beside it."""
    proposal = models.OneToOneField(Proposal, models.CASCADE, null=True, related_name="backtest")

    @cached_property
    def spec(self) -> CriticSpec:
        return parse_critic(self.config)

    @property
    def name(self) -> str:
        return self.config["name"] or self.config["slug"]

    @property
    def subject(self) -> str:
        """Which version of the critic is under test."""
        if self.proposal_id:
            return "As proposed"
        return f"Version {self.current.number}" if self.current and not self.compared else "Unsaved version"


class Verdict(models.Model):
    """One labelled draft in a backtest, with what each version said of it. An empty outcome is still to come."""

    backtest = models.ForeignKey(Backtest, models.CASCADE, related_name="verdicts", db_index=False)
    revision = models.ForeignKey(Revision, models.CASCADE, null=True, related_name="+")
    example = models.ForeignKey(Example, models.CASCADE, null=True, related_name="+")
    good = models.BooleanField()
    basis = models.CharField(max_length=8)
    """A decision's label, `blind` or `example`."""
    outcome = models.CharField(max_length=5, blank=True)
    reasons = models.JSONField(default=list)
    """The blocking findings, or the error, each with `problem` and `quote`."""
    current_outcome = models.CharField(max_length=5, blank=True)
    current_reasons = models.JSONField(default=list)
    failures = models.PositiveSmallIntegerField(default=0)
    done = models.BooleanField(default=False)

    class Meta:
        indexes = [models.Index(fields=["backtest", "done", "failures", "id"], name="verdict_next")]
        constraints = [
            models.CheckConstraint(condition=Q(revision=None) ^ Q(example=None), name="verdict_has_one_draft")
        ]

    @property
    def text(self) -> str:
        if self.revision:
            return self.revision.content.labelled_text
        assert self.example
        return self.example.text
