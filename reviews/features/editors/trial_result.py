"""The fragment that an editor polls for a trial's result."""

from contextlib import suppress
from typing import Any

from django.http import HttpResponse
from django.shortcuts import get_object_or_404, render
from django.template import TemplateDoesNotExist
from django.template.loader import get_template

from reviews.engine.providers import pausing
from reviews.engine.steps.workers import live_workers
from reviews.models import Role
from reviews.web.access import MemberRequest, requires

from . import trials


@requires(Role.ADMIN)
def trial(request: MemberRequest, public_id: str) -> HttpResponse:
    found = get_object_or_404(request.member.team.trials, public_id=public_id)
    context: dict[str, Any] = {"trial": found, "no_worker": found.result is None and not live_workers().exists()}
    if found.kind == "provider":
        pauses = pausing.of_team(request.member.team).filter(provider__slug=found.request["provider"])
        context |= {"updates_pauses": True, "pauses": pauses}
    if found.kind == "pipeline":
        context["run"] = found.result or trials.so_far(found)
    if found.kind == "critic":
        with suppress(TemplateDoesNotExist):
            context["evidence_template"] = get_template(f"web/evidence/{found.request['critic']['kind']}.html")
    return render(request, "editors/trial.html", context)
