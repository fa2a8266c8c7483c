"""The estimate, progress bar and buttons of a `BulkRun`, for `web/bulk_run.html`."""

from dataclasses import dataclass

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django_htmx.http import HttpResponseClientRefresh

from reviews.engine.providers.estimates import Estimate
from reviews.engine.steps import bulk_runs
from reviews.models.bulk_runs import BulkRun


@dataclass
class Progress:
    run: BulkRun
    done: int
    total: int
    noun: str

    @property
    def estimate(self) -> Estimate:
        return Estimate(**self.run.estimate)

    @property
    def is_unattended(self) -> bool:
        return bulk_runs.is_unattended(self.run)

    def poll(self, request: HttpRequest) -> HttpResponse:
        """The bar alone, and at the end the whole page."""
        if self.run.state != BulkRun.State.RUNNING:
            return HttpResponseClientRefresh()
        return render(request, "web/bulk_progress.html", {"progress": self, "polls": True})


def act(request: HttpRequest, run: BulkRun) -> None:
    if request.POST.get("do") == "start":
        bulk_runs.start(run)
    elif request.POST.get("do") == "stop":
        bulk_runs.cancel(run)
