"""The background step that searches for proposals."""

from django.utils import timezone

from reviews.engine.steps.job import Job
from reviews.models.learning import Search

from .searching import SearchRun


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
