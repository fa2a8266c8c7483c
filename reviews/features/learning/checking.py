"""One batch of a backtest: read a few drafts, run the critics on them, store the verdicts."""

from collections.abc import Callable, Sequence
from functools import partial

from django.db.models import QuerySet

from agents.critics import run_critic
from agents.critics.base import Case, CriticSpec
from agents.faults import LastingFault, PassingFault
from agents.transcript import Critique
from agents.words import storable
from reviews.engine.knowledge.looking_up import references_found
from reviews.engine.providers.calls import Calls
from reviews.engine.studies.batches import AT_ONCE, ATTEMPTS, Batch, Task
from reviews.models import PipelineVersion
from reviews.models.learning import Backtest, Verdict

from .samples import case_of, case_of_example, earlier_comments

FREE_BATCH = 200
MOST_REASONS = 5


def with_drafts(verdicts: QuerySet[Verdict]) -> QuerySet[Verdict]:
    return verdicts.select_related("revision__item", "example").prefetch_related("revision__item__version")


def cases_of(verdicts: Sequence[Verdict], version: PipelineVersion) -> list[Callable[[], Case]]:
    """For each, a function that needs no database, and may raise `LastingFault`."""
    revisions = [verdict.revision for verdict in verdicts if verdict.revision]
    comments = earlier_comments(revisions)
    for each in {version, *(revision.item.pinned for revision in revisions)}:
        _ = each.recipe  # Loaded now, while there is a database.
    return [
        partial(case_of, verdict.revision, comments[verdict.revision.pk], references_found(verdict.revision.item))
        if verdict.revision
        else partial(case_of_example, verdict.example, version)  # type: ignore[arg-type]
        for verdict in verdicts
    ]


def reasons_of(critique: Critique) -> list[dict[str, str]]:
    if critique.outcome == "error":
        return [{"problem": critique.error, "quote": ""}]
    return [finding.model_dump(include={"problem", "quote"}) for finding in critique.blocking[:MOST_REASONS]]


class BacktestBatch(Batch):
    model = Backtest

    def __init__(self, backtest: Backtest) -> None:
        super().__init__(backtest, backtest.verdicts.all())
        self.critics = {"": backtest.spec}
        """By the prefix of the fields that take its verdict."""
        if backtest.compared and backtest.current:
            self.critics["current_"] = backtest.current.spec
        self.free = all(critic.free for critic in self.critics.values())
        verdicts = list(with_drafts(self.open)[: FREE_BATCH if self.free else AT_ONCE])
        spec, team = backtest.version.spec, backtest.version.pipeline.team
        # Given the item, `Calls` would charge it and its pipeline's budget.
        new_calls = partial(Calls, team, provider=spec.provider, model=spec.model)
        shared = new_calls() if self.free else None
        self.cases = dict(zip(verdicts, cases_of(verdicts, backtest.version), strict=True))
        self.tasks = [Task(each, (shared or new_calls(),)) for each in verdicts]

    def work(self, task: Task) -> None:
        for prefix, critic in self.critics.items():
            if not getattr(task.row, f"{prefix}outcome"):
                critique = self._judge(critic, task)
                setattr(task.row, f"{prefix}outcome", critique.outcome)
                setattr(task.row, f"{prefix}reasons", reasons_of(critique))

    def save(self) -> None:
        # Most verdicts of a large batch are alike, and one statement stores those.
        alike: dict[str, list[Verdict]] = {}
        fields = ("outcome", "reasons", "current_outcome", "current_reasons", "failures", "done")
        for task in self.tasks:
            alike.setdefault(repr([getattr(task.row, name) for name in fields]), []).append(task.row)
        for group in alike.values():
            self.open.filter(pk__in=[each.pk for each in group]).update(**{n: getattr(group[0], n) for n in fields})

    def _judge(self, critic: CriticSpec, task: Task) -> Critique:
        try:
            return run_critic(critic, self.cases[task.row](), task.calls[0].context("backtest", critic=critic.slug))
        except (LastingFault, PassingFault) as fault:
            if isinstance(fault, PassingFault) and task.row.failures + 1 < ATTEMPTS:
                raise
            return critic.error(storable(str(fault)))
