"""Planning, starting and cancelling a backtest."""

import time
from collections.abc import Callable, Sequence
from datetime import timedelta

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from agents.critics.base import CriticSpec
from reviews.core.errors import Conflict
from reviews.engine.steps import queue
from reviews.engine.steps.job import Lane, StepKind
from reviews.models import CriticVersion, Critique, Pipeline, Step, User
from reviews.models.learning import Backtest, Proposal, Verdict

from .checking import Batch, reasons_of
from .estimate import estimate
from .samples import Sample

BACKTEST = StepKind("backtest", Lane.BULK)

State = Backtest.State
KEPT = 100
"""A team's newest backtests, besides those of proposals."""


@transaction.atomic
def plan(
    pipeline: Pipeline,
    critic: CriticSpec,
    samples: Sequence[Sample],
    *,
    author: User | None = None,
    proposal: Proposal | None = None,
) -> Backtest:
    """Fix the drafts and estimate the cost. Nothing runs yet."""
    saved = pipeline.team.critics.filter(slug=critic.slug).select_related("current").first()
    current = saved.version if saved and not (proposal and saved.archived) else None
    backtest = Backtest.objects.create(
        version=pipeline.version,
        config=critic.model_dump(mode="json"),
        current=current,
        compared=bool(current and current.spec != critic),
        author=author,
        proposal=proposal,
    )
    verdicts = [
        Verdict(backtest=backtest, revision_id=each.revision, example_id=each.example, good=each.good, basis=each.basis)
        for each in samples
    ]
    if current and backtest.compared and not current.spec.free and any(each.revision for each in samples):
        _reuse_critiques(pipeline, current, verdicts)
    Verdict.objects.bulk_create(verdicts, batch_size=500)
    backtest.estimate = estimate(backtest).model_dump(mode="json")
    backtest.save(update_fields=["estimate"])
    _forget_old(pipeline)
    return backtest


def is_free(backtest: Backtest) -> bool:
    """Whether it makes no outside call, and so needs nobody's consent."""
    return backtest.spec.free and (backtest.current is None or backtest.current.spec.free)


@transaction.atomic
def start(backtest: Backtest) -> None:
    """Hand it to a worker. One that was cancelled or failed goes on from where it stopped."""
    if _move(backtest, State.RUNNING, (State.READY, State.CANCELLED, State.FAILED)):
        queue.enqueue(BACKTEST, group=_group(backtest), backtest=backtest.pk)


@transaction.atomic
def cancel(backtest: Backtest) -> None:
    # The backtest and then its step, in the order that a worker locks them.
    if _move(backtest, State.CANCELLED, (State.RUNNING,)):
        _steps(backtest).delete()


def awaits_worker(backtest: Backtest) -> bool:
    return _steps(backtest).exists()


def run_here(backtest: Backtest, advanced: Callable[[], object] = lambda: None) -> None:
    """Run it to its end in this process, with no worker. It waits out a provider's limits, but not a pause."""
    _move(backtest, State.RUNNING, (State.READY,))
    try:
        while True:
            batch = Batch(backtest)
            batch.run()
            with transaction.atomic():
                batch.record()
                later = batch.store()
            advanced()
            backtest.refresh_from_db(fields=["state", "detail", "calls", "unpriced_calls", "known_cost"])
            if later is None:
                break
            if batch.pause:
                raise Conflict(f"The backtest cannot go on. {batch.pause.cause}")
            wait = max(0, (later.at - timezone.now()).total_seconds())
            time.sleep(min(wait, 1) if later.held_by else wait)
    except BaseException:
        cancel(backtest)
        raise
    if backtest.state != State.DONE:
        raise Conflict("Someone cancelled the backtest.")


def _move(backtest: Backtest, state: Backtest.State, from_states: Sequence[Backtest.State]) -> bool:
    moved = Backtest.objects.filter(pk=backtest.pk, state__in=from_states).update(state=state, detail="")
    if moved:
        backtest.state, backtest.detail = state, ""
    return bool(moved)


def _steps(backtest: Backtest) -> QuerySet[Step]:
    return Step.objects.filter(lane=Lane.BULK, group=_group(backtest))


def _group(backtest: Backtest) -> str:
    return f"backtest:{backtest.pk}"


def _reuse_critiques(pipeline: Pipeline, current: CriticVersion, verdicts: Sequence[Verdict]) -> None:
    """What the current version said of a draft at the time, on the same model, is not paid for again."""
    now, by_revision = pipeline.version.spec, {each.revision_id: each for each in verdicts if each.revision_id}
    alike = [v.pk for v in pipeline.versions.all() if (v.spec.provider, v.spec.model) == (now.provider, now.model)]
    said = current.critiques.filter(revision__item__version__in=alike, revision__gte=min(by_revision))
    for critique in said.exclude(outcome=Critique.Outcome.ERROR).iterator():
        if verdict := by_revision.get(critique.revision_id):
            verdict.current_outcome, verdict.current_reasons = critique.outcome, reasons_of(critique.value)


def _forget_old(pipeline: Pipeline) -> None:
    own = Backtest.objects.filter(version__pipeline__team=pipeline.team_id, proposal=None)
    own.filter(state=State.READY, created_at__lt=timezone.now() - timedelta(days=1)).delete()
    over = own.exclude(state__in=(State.READY, State.RUNNING)).order_by("-id")
    own.filter(pk__in=list(over.values_list("pk", flat=True)[KEPT:])).delete()
