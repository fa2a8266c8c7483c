import json
from collections import defaultdict
from functools import cached_property
from typing import Any

from django.db import models
from django.db.models import F, Q
from django.db.models.functions import Coalesce
from django.db.models.lookups import IsNull
from django.utils import timezone

from agents import transcript
from reviews.core.specs import SAMPLE_PROVIDER, STAGE_NAME, PipelineSpec, StageSpec

from .base import Public, Record
from .pipelines import CriticVersion, Pipeline, PipelineVersion
from .teams import Team, User


class State(models.TextChoices):
    DRAFTING = "drafting"
    CHECKING = "checking"
    IN_REVIEW = "in_review", "In review"
    AWAITING_REVISION = "awaiting_revision", "Awaiting revision"
    APPROVED = "approved"
    DECLINED = "declined"
    FAILED = "failed"
    CANCELLED = "cancelled"


WORKING = (State.DRAFTING, State.CHECKING)
CLOSED = (State.APPROVED, State.DECLINED, State.CANCELLED)
OPEN = tuple(state for state in State if state not in CLOSED)


class Reason(models.TextChoices):
    """Why the shown draft is before a person. Only PASSED means that every critic passed it."""

    PASSED = "passed", "Passed every check"
    REWRITES_USED = "rewrites_used", "Out of rewrites"
    NO_PROGRESS = "no_progress", "Rewrites made no progress"
    BUDGET = "budget", "Budget reached"
    CRITIC_ERROR = "critic_error", "A check could not run"
    CHECKS_FAILED = "checks_failed", "Checks failed"
    UNCHECKED = "unchecked", "No checks set up"
    EDITED = "edited", "Changed by a reviewer"
    REJECTIONS_USED = "rejections_used", "Rejected too often"
    FLAGGED = "flagged", "Flagged by a router"


class ItemQuerySet(models.QuerySet["Item"]):
    def with_versions(self) -> "ItemQuerySet":
        """With the pinned version and the pipeline's newest. Their settings stay behind: a process parses each once."""
        return self.select_related("version", "pipeline__current").defer("version__config", "pipeline__current__config")

    def outdated(self) -> "ItemQuerySet":
        """Undecided, and on a version that writes or checks otherwise than the current one and is not on trial."""
        own, current = (Coalesce(f"{path}__same_as", path) for path in ("version", "pipeline__current"))
        undecided = self.filter(state__in=OPEN, kind=Item.Kind.DRAFT).alias(substance=own)
        return undecided.exclude(substance=current).exclude(version__live_trial__state="running")

    def in_thread(self, pipeline: int | None, thread: str) -> "ItemQuerySet":
        """Newest first. An empty thread has none."""
        return self.filter(pipeline=pipeline, thread=thread).exclude(thread="").order_by("-id")


class Item(Public):
    """One piece of work. Only `reviews.engine.workflow` writes this row."""

    class Kind(models.TextChoices):
        DRAFT = "draft"
        FLAG = "flag"
        """An action that a router proposes. It has no pipeline and can only be approved or declined."""

    team = models.ForeignKey(Team, models.CASCADE, related_name="items", db_index=False)
    kind = models.CharField(max_length=8, choices=Kind, default=Kind.DRAFT)
    pipeline = models.ForeignKey(Pipeline, models.PROTECT, null=True, related_name="items", db_index=False)
    version = models.ForeignKey(PipelineVersion, models.PROTECT, null=True, related_name="items")

    external_id = models.CharField(max_length=255, blank=True)
    thread = models.CharField(max_length=255, blank=True, default="", db_default="")
    """Items of a pipeline that share one are a conversation, of which only the newest stays open."""
    title = models.CharField(max_length=120)
    inputs = models.JSONField(default=dict)
    metadata = models.JSONField(default=dict)
    proposal = models.JSONField(default=dict)
    """For a flag: `action` and `arguments`."""
    fingerprint = models.CharField(max_length=64, blank=True)
    """A hash of what was submitted, which tells a repeat from a clash of external ids."""
    submitter = models.ForeignKey(User, models.PROTECT, null=True, related_name="+", db_index=False)
    priority = models.SmallIntegerField(default=0)
    """Higher goes first."""
    imported = models.BooleanField(default=False)
    """Came in bulk, so it yields to single items of the same priority."""

    state = models.CharField(max_length=20, choices=State, default=State.DRAFTING)
    reason = models.CharField(max_length=20, choices=Reason, blank=True)
    detail = models.TextField(blank=True)
    """Why the item failed or is waiting, in plain words."""
    shown = models.ForeignKey("Revision", models.SET_NULL, null=True, related_name="+", db_index=False)
    """The draft put before the reviewer, which need not be the latest."""
    pending = models.ForeignKey("Decision", models.SET_NULL, null=True, related_name="+", db_index=False)
    """A decision in its undo window."""
    stage = models.CharField(max_length=STAGE_NAME, blank=True, default="", db_default="")
    """The name of the stage that it waits in. Empty out of review, and in a pipeline without stages."""
    missing = models.PositiveSmallIntegerField(default=1, db_default=1)
    """How many approvals its stage still needs."""
    barred = models.TextField(blank=True, default="", db_default="")
    """The ids of the users who have approved and may not again, each between commas, so that an index can hold it."""
    with_guest = models.BooleanField(default=False, db_default=False)
    """Guests have been asked for all the approvals that its stage lacks."""
    rejections = models.PositiveSmallIntegerField(default=0)
    errors_cleared_at = models.DateTimeField(null=True)
    """Critics whose `error` is no newer than this are run again."""
    redone_after = models.PositiveIntegerField(default=0, db_default=0)
    """The number of its newest revision when it was last redone. Those up to it belong to an earlier version."""
    spent_before = models.JSONField(null=True)
    """Its `spending` at that time, which the new version's budget does not count."""

    assignee = models.ForeignKey(User, models.PROTECT, null=True, related_name="+", db_index=False)
    returns_to = models.ForeignKey(User, models.PROTECT, null=True, related_name="+", db_index=False)
    """Who last rejected it, and so is offered the redraft first."""
    claimed_by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+", db_index=False)
    claimed_until = models.DateTimeField(null=True)
    escalated = models.BooleanField(default=False)
    due_at = models.DateTimeField(null=True)
    overdue = models.BooleanField(default=False)
    stuck_since = models.DateTimeField(null=True)
    """When it was found to lack the people who could decide it."""

    calls = models.PositiveIntegerField(default=0)
    unpriced_calls = models.PositiveIntegerField(default=0)
    unpriced_tokens = models.PositiveBigIntegerField(default=0)
    input_tokens = models.PositiveBigIntegerField(default=0)
    output_tokens = models.PositiveBigIntegerField(default=0)
    known_cost = models.DecimalField(max_digits=16, decimal_places=8, null=True)

    created_at = models.DateTimeField(default=timezone.now)
    updated_at = models.DateTimeField(auto_now=True)
    queued_at = models.DateTimeField(null=True)
    """When it last entered the review queue."""
    closed_at = models.DateTimeField(null=True)

    objects = ItemQuerySet.as_manager()

    class Meta:
        indexes = [
            models.Index(fields=["team", "-id"], name="item_newest"),
            models.Index(fields=["team", "state", "-id"], name="item_by_state"),
            models.Index(fields=["pipeline", "-id"], name="item_by_pipeline"),
            models.Index(fields=["pipeline", "thread", "-id"], name="item_by_thread", condition=~Q(thread="")),
            models.Index(fields=["external_id"], name="item_by_external_id"),
            # The Items page's counts, and a reviewer's queue, are each answered from one index alone.
            models.Index(fields=["team", "state", "pipeline", "reason", "assignee", "created_at"], name="item_counts"),
            models.Index(
                *("team", "state", "pending", F("priority").desc(), IsNull(F("due_at"), True), "due_at", "id"),
                *("pipeline", "version", "submitter", "assignee", "escalated", "returns_to", "claimed_by", "queued_at"),
                *("stage", "missing", "barred", "with_guest"),
                name="item_review_queue",
                condition=Q(state=State.IN_REVIEW),
            ),
            models.Index(fields=["due_at"], name="item_due", condition=Q(overdue=False, closed_at=None)),
            models.Index(fields=["pipeline", "closed_at"], name="item_approved", condition=Q(state=State.APPROVED)),
            models.Index(fields=["id"], name="item_with_guest", condition=Q(with_guest=True)),
            # These are empty in most rows, which then cost the index nothing.
            *(
                models.Index(fields=[name], name=f"item_by_{name}", condition=Q((f"{name}__isnull", False)))
                for name in ("submitter", "shown", "pending", "assignee", "returns_to", "claimed_by", "stuck_since")
            ),
        ]
        constraints = [
            models.UniqueConstraint(
                fields=["pipeline", "external_id"], condition=~Q(external_id=""), name="external_id_is_unique"
            ),
            models.CheckConstraint(condition=Q(state__in=State.values), name="item_state_is_known"),
            models.CheckConstraint(
                condition=Q(kind="flag") | Q(pipeline__isnull=False, version__isnull=False), name="draft_has_pipeline"
            ),
            models.CheckConstraint(
                condition=Q(pending=None) | Q(state=State.IN_REVIEW), name="pending_decision_is_in_review"
            ),
        ]

    def __str__(self) -> str:
        return self.external_id or self.title

    @property
    def is_open(self) -> bool:
        return self.state not in CLOSED

    @property
    def pinned(self) -> PipelineVersion:
        """The pipeline version of an item of kind `draft`."""
        assert self.version, "a flag has no pipeline"
        return self.version

    @cached_property
    def spec(self) -> PipelineSpec:
        """The pinned pipeline's settings; for a flag, the defaults."""
        return self.version.spec if self.version else PipelineSpec(slug="flag", writer=None)

    @property
    def stage_spec(self) -> StageSpec | None:
        """The pinned settings of the stage that it waits in."""
        return self.spec.stage(self.stage)

    @property
    def awaits_guest(self) -> bool:
        """Whether it is in a stage in which only guests approve."""
        return bool(self.stage_spec and self.stage_spec.guest)

    @property
    def usage(self) -> transcript.Usage:
        """The cost is None unless every answered call had a known price."""
        cost = None if self.unpriced_calls else self.known_cost
        return transcript.Usage(
            calls=self.calls, input_tokens=self.input_tokens, output_tokens=self.output_tokens, cost=cost
        )

    @property
    def spending(self) -> transcript.Usage:
        """As budgets count it: the known cost, and the tokens that had no price."""
        return self.usage.model_copy(update={"cost": self.known_cost, "unpriced_tokens": self.unpriced_tokens})


class RevisionQuerySet(models.QuerySet["Revision"]):
    def latest_number(self) -> int:
        """0 before the first draft."""
        return self.order_by("-number").values_list("number", flat=True).first() or 0


class Revision(Record):
    class Origin(models.TextChoices):
        MODEL = "model"
        SUBMITTED = "submitted"
        HUMAN = "human"
        RESTORED = "restored"
        """A reviewer's copy of its parent."""

    item = models.ForeignKey(Item, models.CASCADE, related_name="revisions", db_index=False)
    number = models.PositiveIntegerField()
    parent = models.ForeignKey("self", models.CASCADE, null=True, related_name="+")
    origin = models.CharField(max_length=10, choices=Origin)
    purpose = models.CharField(max_length=10, default="first")
    author = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    provider = models.CharField(max_length=64, blank=True)
    model = models.CharField(max_length=200, blank=True)
    text = models.TextField()
    has_fields = models.BooleanField(default=False)
    """As in `agents.Draft`: the text is the fields as JSON."""
    files = models.JSONField(default=dict)
    report = models.JSONField(default=dict)
    scope = models.JSONField(default=list)
    """As in `agents.Draft`: the start, end and field of each passage that a scoped redraft could change."""
    trace = models.JSONField(default=list)
    """The writer's steps."""

    objects = RevisionQuerySet.as_manager()

    class Meta:
        ordering = ["number"]
        constraints = [models.UniqueConstraint(fields=["item", "number"], name="revision_number_is_unique")]

    @property
    def content(self) -> transcript.Content:
        return transcript.Content.model_construct(
            text=self.text, has_fields=self.has_fields, files=self.files, report=self.report
        )

    @property
    def fields(self) -> dict[str, Any] | None:
        return json.loads(self.text) if self.has_fields else None

    @cached_property
    def plain_text(self) -> str:
        return self.content.plain_text

    @property
    def is_sample(self) -> bool:
        """Whether the demo's scripted model wrote it."""
        return self.provider == SAMPLE_PROVIDER

    @property
    def edited(self) -> bool:
        """Whether a reviewer typed this text."""
        if self.origin == self.Origin.RESTORED and self.parent:
            return self.parent.edited
        return self.origin == self.Origin.HUMAN

    @property
    def standing_critiques(self) -> dict[str, "Critique"]:
        """Each critic's newest critique, by slug. Older ones are errors that were run again."""
        return {critique.critic: critique for critique in self.critiques.all()}


class CritiqueQuerySet(models.QuerySet["Critique"]):
    def standing_by_revision(self, item: Item) -> defaultdict[int, dict[str, "Critique"]]:
        """`Revision.standing_critiques` of all of an item's revisions in one query, by each revision's id."""
        found: defaultdict[int, dict[str, Critique]] = defaultdict(dict)
        for critique in self.filter(revision__item=item):
            found[critique.revision_id][critique.critic] = critique
        return found


class Critique(Record):
    class Outcome(models.TextChoices):
        PASS = "pass"
        FAIL = "fail"
        ERROR = "error"

    revision = models.ForeignKey(Revision, models.CASCADE, related_name="critiques")
    critic = models.CharField(max_length=64)
    critic_version = models.ForeignKey(CriticVersion, models.PROTECT, null=True, related_name="critiques")
    """None for a critic that is built in."""
    outcome = models.CharField(max_length=5, choices=Outcome)
    findings = models.JSONField(default=list)
    weakest_point = models.TextField(blank=True)
    score = models.FloatField(null=True)
    error = models.TextField(blank=True)
    evidence = models.JSONField(default=dict)

    objects = CritiqueQuerySet.as_manager()

    class Meta:
        ordering = ["id"]

    @cached_property
    def value(self) -> transcript.Critique:
        return transcript.Critique(**{name: getattr(self, name) for name in transcript.Critique.model_fields})
