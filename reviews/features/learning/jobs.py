"""The background steps: one batch of a backtest, and one search for proposals."""

from django.utils import timezone

from reviews.engine.steps.job import Job, Later
from reviews.models.learning import Backtest, Search

from .checking import Batch
from .searching import SearchRun


class BacktestJob(Job):
    batch: Batch | None = None

    def prepare(self) -> None:
        running = Backtest.objects.filter(pk=self.step.args["backtest"], state=Backtest.State.RUNNING)
        if backtest := running.select_related("version__pipeline__team", "current").first():
            self.batch = Batch(backtest)

    def call(self) -> None:
        if self.batch:
            self.batch.run()

    def record(self) -> None:
        if self.batch:
            self.batch.record()

    def finish(self) -> Later | None:
        # Behind other bulk work, so that a long backtest takes turns with it. Each verdict counts its own failures.
        self.step.rank += 1
        self.step.failures = self.step.takeovers = 0
        return self.batch.store() if self.batch else None

    def give_up(self, cause: str) -> None:
        Backtest.objects.filter(pk=self.step.args["backtest"]).update(state=Backtest.State.FAILED, detail=cause)


class ProposeJob(Job):
    run: SearchRun | None = None

    def prepare(self) -> None:
        search = Search.objects.select_related("pipeline__current", "pipeline__team").get(pk=self.step.args["search"])
        self.run = SearchRun(search.pipeline, ask_model=self.step.args["ask_model"])

    def call(self) -> None:
        assert self.run
        self.run.draw()

    def record(self) -> None:
        if self.run:
            self.run.record()

    def finish(self) -> None:
        assert self.run
        self._end(self.run.store())

    def give_up(self, cause: str) -> None:
        self._end(cause)

    def _end(self, summary: str) -> None:
        Search.objects.filter(pk=self.step.args["search"]).update(finished_at=timezone.now(), summary=summary)
