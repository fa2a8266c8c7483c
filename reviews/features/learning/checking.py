"""One batch of a backtest: read a few drafts, run the critics on them, store the verdicts."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from decimal import Decimal
from functools import partial

from django.db import connection
from django.db.models import F, QuerySet
from django.utils import timezone

from agents.context import Context
from agents.critics import run_critic
from agents.critics.base import Case, CriticSpec
from agents.faults import LastingFault, PassingFault
from agents.transcript import Critique
from agents.words import storable
from reviews.engine.providers.calls import Calls
from reviews.engine.providers.pausing import Paused
from reviews.engine.providers.textless import log_without_text
from reviews.engine.steps.job import Hold, Later
from reviews.models import PipelineVersion
from reviews.models.learning import Backtest, Verdict

from .samples import case_of, case_of_example, earlier_comments

FREE_BATCH = 200
AT_ONCE = 4
"""Drafts in a batch that makes outside calls. Cancelling takes effect between batches."""
ATTEMPTS = 3
MOST_REASONS = 5


def with_drafts(verdicts: QuerySet[Verdict]) -> QuerySet[Verdict]:
    return verdicts.select_related("revision__item", "example").prefetch_related("revision__item__version")


def cases_of(verdicts: Sequence[Verdict], version: PipelineVersion) -> list[Callable[[], Case]]:
    """For each, a function that needs no database, and may raise `LastingFault`."""
    revisions = [verdict.revision for verdict in verdicts if verdict.revision]
    comments = earlier_comments(revisions)
    for each in {version, *(revision.item.pinned for revision in revisions)}:
        _ = each.recipe
    return [
        partial(case_of, verdict.revision, comments[verdict.revision.pk])
        if verdict.revision
        else partial(case_of_example, verdict.example, version)  # type: ignore[arg-type]
        for verdict in verdicts
    ]


def reasons_of(critique: Critique) -> list[dict[str, str]]:
    if critique.outcome == "error":
        return [{"problem": critique.error, "quote": ""}]
    return [finding.model_dump(include={"problem", "quote"}) for finding in critique.blocking[:MOST_REASONS]]


@dataclass
class _Task:
    verdict: Verdict
    case: Callable[[], Case]
    calls: Calls
    setback: Hold | PassingFault | None = None


class Batch:
    def __init__(self, backtest: Backtest) -> None:
        self.backtest = backtest
        self.critics = {"": backtest.spec}
        """By the prefix of the fields that take its verdict."""
        if backtest.compared and backtest.current:
            self.critics["current_"] = backtest.current.spec
        self.free = all(critic.free for critic in self.critics.values())
        self.open = backtest.verdicts.filter(done=False).order_by("failures", "id")
        verdicts = list(with_drafts(self.open)[: FREE_BATCH if self.free else AT_ONCE])
        spec, team = backtest.version.spec, backtest.version.pipeline.team
        # Given the item, `Calls` would charge it and its pipeline's budget.
        new_calls = partial(Calls, team, provider=spec.provider, model=spec.model)
        shared = new_calls() if self.free else None
        cases = cases_of(verdicts, backtest.version)
        self.tasks = [_Task(each, case, shared or new_calls()) for each, case in zip(verdicts, cases, strict=True)]

    def run(self) -> None:
        """The slow part. It holds no database connection."""

        def in_thread(task: _Task) -> None:
            try:
                self._check(task)
            finally:
                connection.close()

        if self.free:
            for task in self.tasks:
                self._check(task)
        else:
            with ThreadPoolExecutor(AT_ONCE) as pool:
                list(pool.map(in_thread, self.tasks))

    def record(self) -> None:
        for calls in {task.calls for task in self.tasks}:
            log_without_text(calls)
        log = [call for task in self.tasks for call in task.calls.log]
        Backtest.objects.filter(pk=self.backtest.pk).update(
            calls=F("calls") + len(log),
            unpriced_calls=F("unpriced_calls") + sum(call.cost is None and not call.error for call in log),
            known_cost=F("known_cost") + sum((call.cost or 0 for call in log), Decimal(0)),
        )

    def store(self) -> Later | None:
        """Returns when to go on, or None when the backtest is over."""
        running = Backtest.objects.filter(pk=self.backtest.pk, state=Backtest.State.RUNNING)
        later, detail = self._next_run()
        if not running.update(detail=storable(detail)):
            return None
        # Most verdicts of a large batch are alike, and one statement stores those.
        alike: dict[str, list[Verdict]] = {}
        fields = ("outcome", "reasons", "current_outcome", "current_reasons", "failures", "done")
        for task in self.tasks:
            alike.setdefault(repr([getattr(task.verdict, name) for name in fields]), []).append(task.verdict)
        for group in alike.values():
            self.open.filter(pk__in=[each.pk for each in group]).update(**{n: getattr(group[0], n) for n in fields})
        if self.open.exists():
            return later
        running.update(state=Backtest.State.DONE, detail="")
        return None

    @property
    def pause(self) -> Paused | None:
        """The paused provider that stopped all of this batch."""
        pauses = [task.setback for task in self.tasks if isinstance(task.setback, Paused)]
        return pauses[0] if pauses and len(pauses) == len(self.tasks) else None

    def _next_run(self) -> tuple[Later, str]:
        faults = [(task.setback, task.verdict) for task in self.tasks if isinstance(task.setback, PassingFault)]
        if faults:
            asked = max(fault.retry_after or 0 for fault, _ in faults)
            return Later.retry(
                min(each.failures for _, each in faults), at_least=asked
            ), f"Trying again. {faults[0][0]}"
        holds = [task.setback for task in self.tasks if isinstance(task.setback, Hold)]
        if holds and len(holds) == len(self.tasks):
            return holds[0].later, str(holds[0])
        return Later(timezone.now()), ""

    def _check(self, task: _Task) -> None:
        verdict = task.verdict
        for prefix, critic in self.critics.items():
            if getattr(verdict, f"{prefix}outcome"):
                continue
            try:
                critique = _judge(critic, task.case, task.calls.context("backtest", critic=critic.slug))
            except Hold as hold:
                task.setback = hold
                return
            except PassingFault as fault:
                verdict.failures += 1
                if verdict.failures < ATTEMPTS:
                    task.setback = fault
                    return
                critique = critic.error(storable(str(fault)))
            setattr(verdict, f"{prefix}outcome", critique.outcome)
            setattr(verdict, f"{prefix}reasons", reasons_of(critique))
        verdict.done = True


def _judge(critic: CriticSpec, case: Callable[[], Case], context: Context) -> Critique:
    try:
        return run_critic(critic, case(), context)
    except LastingFault as fault:
        return critic.error(storable(str(fault)))
