"""One turn of a study: take a few of its open rows, work on them side by side, and store what came of it."""

import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import dataclass
from decimal import Decimal
from typing import Any, ClassVar, TypeVar

from django.db import connection, transaction
from django.db.models import F, QuerySet
from django.utils import timezone

from agents.faults import PassingFault
from agents.words import storable
from reviews.core.errors import Conflict
from reviews.engine.providers.calls import Calls
from reviews.engine.providers.pausing import Paused
from reviews.engine.providers.textless import log_without_text
from reviews.engine.steps import bulk_runs
from reviews.engine.steps.job import Hold, Job, Later
from reviews.models import Step
from reviews.models.bulk_runs import Study

AT_ONCE = 4
"""Rows in a batch that makes outside calls. Stopping takes effect between batches."""
ATTEMPTS = 3

T = TypeVar("T")
State = Study.State


@dataclass
class Task:
    row: Any
    """It has `failures` and `done`."""
    calls: tuple[Calls, ...]
    setback: Hold | PassingFault | None = None


def side_by_side(work: Callable[[T], object], tasks: Iterable[T], at_once: int) -> Iterator[T]:
    """Yields each task as it ends."""

    def in_thread(task: T) -> T:
        try:
            work(task)
        finally:
            connection.close()
        return task

    with ThreadPoolExecutor(at_once) as pool:
        try:
            for done in as_completed([pool.submit(in_thread, task) for task in tasks]):
                yield done.result()
        finally:
            pool.shutdown(cancel_futures=True)


class Batch:
    """A subclass reads its `tasks` when it is made, and says how to `work` on one and `save` them."""

    model: ClassVar[type[Study]]
    free = False
    """Whether it makes no outside call, and so needs no threads."""

    def __init__(self, study: Study, rows: QuerySet[Any]) -> None:
        self.study = study
        self.open = rows.filter(done=False).order_by("failures", "id")
        self.tasks: list[Any] = []

    def work(self, task: Any) -> None:
        """It may raise a `Hold` or a `PassingFault`, and is then asked again in a later batch."""
        raise NotImplementedError

    def save(self) -> None:
        raise NotImplementedError

    def run(self) -> None:
        """The slow part. It holds no database connection."""
        if self.free:
            for task in self.tasks:
                self._attempt(task)
        else:
            list(side_by_side(self._attempt, self.tasks, AT_ONCE))

    def record(self) -> None:
        log = []
        for calls in {calls for task in self.tasks for calls in task.calls}:
            log_without_text(calls)
            log += calls.log
        bulk_runs.row_of(self.study).update(
            calls=F("calls") + len(log),
            unpriced_calls=F("unpriced_calls") + sum(call.cost is None and not call.error for call in log),
            known_cost=F("known_cost") + sum((call.cost or 0 for call in log), Decimal(0)),
        )

    def store(self) -> Later | None:
        """Returns when to go on, or None when the study is over."""
        later, detail = self._next_run()
        if not bulk_runs.move(self.study, State.RUNNING, [State.RUNNING], storable(detail)):
            return None
        self.save()
        if self.open.exists():
            return later
        bulk_runs.move(self.study, State.DONE, [State.RUNNING])
        return None

    @property
    def pause(self) -> Paused | None:
        """The paused provider that stopped all of this batch."""
        pauses = [task.setback for task in self.tasks if isinstance(task.setback, Paused)]
        return pauses[0] if pauses and len(pauses) == len(self.tasks) else None

    def _attempt(self, task: Task) -> None:
        try:
            self.work(task)
        except (Hold, PassingFault) as setback:
            task.setback = setback
            task.row.failures += isinstance(setback, PassingFault)
        else:
            task.row.done = True

    def _next_run(self) -> tuple[Later, str]:
        faults = [(task.setback, task.row) for task in self.tasks if isinstance(task.setback, PassingFault)]
        if faults:
            asked = max(fault.retry_after or 0 for fault, _ in faults)
            later = Later.retry(min(row.failures for _, row in faults), at_least=asked)
            return later, f"Trying again. {faults[0][0]}"
        holds = [task.setback for task in self.tasks if isinstance(task.setback, Hold)]
        if holds and len(holds) == len(self.tasks):
            return holds[0].later, str(holds[0])
        return Later(timezone.now()), ""


class StudyJob(Job):
    batch: Batch | None = None

    def __init__(self, step: Step, *, batches: Any) -> None:
        """`batches` is the study's subclass of `Batch`."""
        super().__init__(step)
        self.batches = batches
        self.study = batches.model.objects.filter(pk=step.args[step.kind])

    def prepare(self) -> None:
        if study := self.study.filter(state=State.RUNNING).select_related("version__pipeline__team").first():
            self.batch = self.batches(study)

    def call(self) -> None:
        if self.batch:
            self.batch.run()

    def record(self) -> None:
        if self.batch:
            self.batch.record()

    def finish(self) -> Later | None:
        # Behind other bulk work, so that a long study takes turns with it. Each row counts its own failures.
        self.step.rank += 1
        self.step.failures = self.step.takeovers = 0
        return self.batch.store() if self.batch else None

    def give_up(self, cause: str) -> None:
        self.study.update(state=State.FAILED, detail=cause)


def run_here(study: Study, batches: Callable[[Any], Batch], advanced: Callable[[], object] = lambda: None) -> None:
    """Run it to its end in this process, with no worker. It waits out a provider's limits, but not a pause."""
    noun = bulk_runs.kind_of(type(study)).name
    bulk_runs.move(study, State.RUNNING, (State.READY,))
    try:
        while True:
            batch = batches(study)
            batch.run()
            with transaction.atomic():
                batch.record()
                later = batch.store()
            advanced()
            study.refresh_from_db(fields=["state", "detail", "calls", "unpriced_calls", "known_cost"])
            if later is None:
                break
            if batch.pause:
                raise Conflict(f"The {noun} cannot go on. {batch.pause.cause}")
            wait = max(0, (later.at - timezone.now()).total_seconds())
            time.sleep(min(wait, 1) if later.held_by else wait)
    except BaseException:
        bulk_runs.cancel(study)
        raise
    if study.state != State.DONE:
        raise Conflict(f"Someone cancelled the {noun}.")
