"""Planning a redo, and the job that works through it."""

from datetime import timedelta
from itertools import islice

from django.db import transaction
from django.db.models import BooleanField, ExpressionWrapper, QuerySet
from django.utils import timezone

from reviews.core.errors import Conflict, Invalid, Refused
from reviews.core.event_types import EventType
from reviews.engine.providers.estimates import Estimate
from reviews.engine.steps import bulk_runs
from reviews.engine.steps.job import Job, Lane, Later
from reviews.engine.workflow import redoing
from reviews.engine.workflow.estimate import estimate_redo
from reviews.engine.workflow.pipeline_cache import PipelineCache
from reviews.models import Event, Item, Membership, State, Step
from reviews.models.bulk_runs import Redo, RedoRow

Outcome = RedoRow.Outcome

MOST_ITEMS = 100_000
CHUNK = 500
IN_FLIGHT = 100
"""Items of one redo that are being drafted. The others keep their drafts until their turn, so stopping spares them."""
TURN = 20
PAUSE = timedelta(seconds=0.5)
KEPT = timedelta(days=30)


def plan(member: Membership, items: QuerySet[Item]) -> Redo:
    """Fix the items, and find which would be passed over. Nothing changes yet."""
    items = items.filter(state__in=redoing.REDOABLE, kind=Item.Kind.DRAFT).order_by("pk")
    ids = list(items.values_list("pk", flat=True)[: MOST_ITEMS + 1])
    if not ids:
        raise Invalid("None of these items can be redone. Approved and declined ones stay as they are.")
    if len(ids) > MOST_ITEMS:
        raise Invalid(f"A redo takes up to {MOST_ITEMS:,} items. Narrow the filter.")
    redo = Redo.objects.create(member=member)
    pipelines = PipelineCache(member.team)
    marked = Item.objects.annotate(touched=ExpressionWrapper(redoing.is_touched(), BooleanField()))
    marked = marked.only("pipeline", "version", "state", "thread", "inputs")
    remaining = iter(ids)
    while chunk := list(islice(remaining, CHUNK)):
        RedoRow.objects.bulk_create([_row(redo, pipelines.attach_to(item)) for item in marked.filter(pk__in=chunk)])
    _estimate(redo)
    return redo


@transaction.atomic
def take_touched(redo: Redo) -> None:
    """Also redo the items that a person has edited or has open."""
    bulk_runs.move(redo, Redo.State.READY, [Redo.State.DONE])
    Redo.objects.filter(pk=redo.pk).update(with_touched=True)
    redo.rows.filter(outcome=Outcome.TOUCHED).update(outcome=Outcome.WAITING, detail="")
    _estimate(redo)


def drafting(redo: Redo) -> QuerySet[Step]:
    return Step.objects.filter(lane=Lane.MODEL, group=bulk_runs.group_of(redo))


def forget_old() -> None:
    Redo.objects.filter(created_at__lt=timezone.now() - KEPT).exclude(state=Redo.State.RUNNING).delete()


class RedoJob(Job):
    """Each item is redone in a transaction of its own, together with its row, so a restart repeats none."""

    redo: Redo | None = None

    def prepare(self) -> None:
        self.running = Redo.objects.filter(pk=self.step.args["redo"], state=Redo.State.RUNNING)
        self.redo = self.running.select_related("member__user").first()

    def call(self) -> None:
        if not self.redo:
            return
        self.waiting = self.redo.rows.filter(outcome=Outcome.WAITING).order_by("item")
        self.room = max(0, min(TURN, IN_FLIGHT - drafting(self.redo).count()))
        self.may_review = self.redo.member.is_active and self.redo.member.can_review
        if not self.may_review:
            return
        for row in list(self.waiting[: self.room]):
            self._redo(self.redo, row)

    def lock(self) -> None:
        list(self.running.select_for_update(no_key=True))

    def finish(self) -> Later | None:
        self.step.rank += 1
        self.step.takeovers = 0
        if not self.redo:
            return None
        if not self.may_review:
            self.give_up("The person who started it can no longer review.")
            return None
        if self.waiting.exists():
            return Later(timezone.now() + (PAUSE if self.room < TURN else timedelta()))
        self.running.update(state=Redo.State.DONE)
        return None

    def give_up(self, cause: str) -> None:
        Redo.objects.filter(pk=self.step.args["redo"]).update(state=Redo.State.FAILED, detail=cause)

    @transaction.atomic
    def _redo(self, redo: Redo, row: RedoRow) -> None:
        if not self.waiting.filter(pk=row.pk).update(outcome=Outcome.REDONE):
            return
        item = Item(pk=row.item_id, team_id=redo.member.team_id)
        options = {"spare_touched": not redo.with_touched, "revive": row.was_cancelled}
        try:
            if Event.objects.filter(item=item.pk, type=EventType.ITEM_REDONE, created_at__gt=redo.created_at).exists():
                raise Conflict("It has been redone since.")
            redoing.redo(redo.member, item, revision=None, group=bulk_runs.group_of(redo), **options)
        except Refused as refusal:
            outcome = Outcome.TOUCHED if isinstance(refusal, redoing.Touched) else Outcome.REFUSED
            redo.rows.filter(pk=row.pk).update(outcome=outcome, detail=refusal.message)


def _row(redo: Redo, item: Item) -> RedoRow:
    row = RedoRow(redo=redo, item=item, was_cancelled=item.state == State.CANCELLED)
    try:
        redoing.require_redoable(item)
    except Refused as refusal:
        row.outcome, row.detail = Outcome.REFUSED, " ".join(problem.message for problem in refusal.problems)
    else:
        if item.touched:  # type: ignore[attr-defined]
            row.outcome, row.detail = Outcome.TOUCHED, redoing.TOUCHED
    return row


def _estimate(redo: Redo) -> None:
    items = Item.objects.filter(pk__in=redo.rows.exclude(outcome__in=[Outcome.TOUCHED, Outcome.REFUSED]).values("item"))
    pipelines = redo.member.team.pipelines.filter(pk__in=items.values("pipeline"))
    total = sum((estimate_redo(each, items.filter(pipeline=each)) for each in pipelines), Estimate())
    redo.estimate = total.model_dump(mode="json")
    redo.save(update_fields=["estimate"])
