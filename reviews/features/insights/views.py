from dataclasses import dataclass
from functools import cached_property
from typing import Any

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_http_methods, require_POST, require_safe

from reviews.core.errors import Refused
from reviews.core.event_types import EventType
from reviews.core.formatting import money, span
from reviews.core.miss_rate import CLOSER_LOOK, Evidence, window
from reviews.engine.workflow import auto_approval
from reviews.models import Pipeline, Role
from reviews.models.insights import AutoApproval
from reviews.web.access import MemberRequest, requires
from reviews.web.audit_words import describe

from . import charts, tallies
from .forms import ScopeForm, TermsForm
from .report import Report

COUNTING_SECONDS = 2
LISTED = 10


@requires(Role.VIEWER)
@require_safe
def overview(request: MemberRequest) -> HttpResponse:
    team = request.member.team
    form = ScopeForm(team, request.GET)
    if not form.is_valid():
        return render(request, "insights/overview.html", {"form": form}, status=422)
    complete = tallies.catch_up(team, seconds=COUNTING_SECONDS)
    report = Report(team, **form.scope())
    drawn = {
        "outcomes": charts.outcomes(report.periods),
        "waiting": charts.trend(report.periods, lambda figures: figures.waiting.median, span, of_time=True),
        "reviewing": charts.trend(report.periods, lambda figures: figures.reviewing.median, span, of_time=True),
        "cost": charts.trend(report.periods, lambda figures: figures.cost, money),
    }
    page = {"form": form, "report": report, "complete": complete, "charts": drawn, "legend": charts.OUTCOMES.values()}
    return render(request, "insights/overview.html", page)


@dataclass
class Standing:
    """Where one pipeline stands with auto-approval."""

    pipeline: Pipeline

    @cached_property
    def setting(self) -> AutoApproval:
        return AutoApproval.objects.filter(pipeline=self.pipeline).first() or AutoApproval(pipeline=self.pipeline)

    @cached_property
    def obstacle(self) -> str:
        return auto_approval.obstacle(self.pipeline.version)

    @cached_property
    def evidence(self) -> Evidence:
        return auto_approval.evidence_for(self.pipeline.version, self.setting.tolerance)

    @cached_property
    def backlog(self) -> int:
        return auto_approval.waiting(self.pipeline.version).filter(spot_check=True).count()

    @property
    def held(self) -> bool:
        return self.setting.state == AutoApproval.State.ON and self.backlog >= self.setting.most_waiting

    @property
    def scale(self) -> dict[str, str]:
        """Where the miss rate, its bound and the tolerance lie on one line."""
        rate, bound, tolerance = self.evidence.rate.value or 0, self.evidence.bound, self.setting.tolerance
        end = min(max(bound, tolerance) * 1.3, 1)
        marks = {"rate": rate, "bound": bound, "tolerance": tolerance}
        return {name: f"{value / end:.2%}" for name, value in marks.items()}


@requires(Role.ADMIN)
@require_safe
def pipelines(request: MemberRequest) -> HttpResponse:
    auto_approval.suspend_outdated()
    active = request.member.team.pipelines.filter(archived=False).select_related("current")
    return render(request, "insights/auto_approvals.html", {"standings": [Standing(each) for each in active]})


@requires(Role.ADMIN)
@require_http_methods(["GET", "HEAD", "POST"])
def pipeline(request: MemberRequest, slug: str) -> HttpResponse:
    auto_approval.suspend_outdated()
    standing = Standing(get_object_or_404(request.member.team.pipelines, slug=slug))
    form = TermsForm(standing.setting, request.POST if request.method == "POST" else None)
    if form.is_valid():
        auto_approval.configure(request.member, standing.pipeline, **form.terms())
        messages.success(request, "Saved.")
        return redirect("auto_approval_pipeline", slug)
    page = {"standing": standing, "form": form, **_details(standing)}
    return render(request, "insights/auto_approval.html", page, status=422 if form.errors else 200)


@requires(Role.ADMIN)
@require_POST
def switch(request: MemberRequest, slug: str, on: bool) -> HttpResponse:
    chosen = get_object_or_404(request.member.team.pipelines, slug=slug)
    try:
        (auto_approval.turn_on if on else auto_approval.turn_off)(request.member, chosen)
    except Refused as refusal:
        messages.error(request, f"Auto-approval was not turned on. {refusal.message}")
    return redirect("auto_approval_pipeline", slug)


def _details(standing: Standing) -> dict[str, Any]:
    chosen = standing.pipeline
    types = [type for type in EventType if type.topic == "auto_approval"]
    changes = chosen.team.events.filter(type__in=types, data__slug=chosen.slug).select_related("actor").order_by("-id")
    misses = auto_approval.decided(chosen.version).filter(missed=True, item__isnull=False).select_related("item")
    return {
        "undecided": auto_approval.waiting(chosen.version).count(),
        "window": window(standing.setting.tolerance),
        "closer_look": CLOSER_LOOK,
        "known_after": auto_approval.KNOWN_AFTER,
        "misses": misses[:LISTED],
        "changes": [(event, describe(event)) for event in changes[:LISTED]],
    }
