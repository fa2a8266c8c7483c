"""Planning a backtest."""

from collections.abc import Sequence
from datetime import timedelta

from django.db import transaction
from django.utils import timezone

from agents.critics.base import CriticSpec
from reviews.models import CriticVersion, Critique, Pipeline, User
from reviews.models.learning import Backtest, Proposal, Verdict

from .checking import reasons_of
from .estimate import estimate
from .samples import Sample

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


def _reuse_critiques(pipeline: Pipeline, current: CriticVersion, verdicts: Sequence[Verdict]) -> None:
    """What the current version said of a draft at the time, on the same model, is not paid for again."""
    now = pipeline.version.spec
    by_revision = {each.revision_id: each for each in verdicts if each.revision_id}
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
