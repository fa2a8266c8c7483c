"""The first-run path. Each step is ticked off by what the team has, so it needs no state of its own."""

from django.http import HttpResponse
from django.shortcuts import render

from reviews.models import Invitation, Role
from reviews.web.access import MemberRequest, requires

from .pipelines import template_choices
from .providers import preset_choices


@requires(Role.ADMIN)
def start(request: MemberRequest) -> HttpResponse:
    team = request.member.team
    choices = template_choices(request)
    pipeline = team.pipelines.filter(archived=False).order_by("id").last()
    done = {
        "model": choices["has_provider"],
        "pipeline": pipeline is not None,
        "item": team.items.exists(),
        "reviewer": team.memberships.count() > 1 or Invitation.objects.filter(team=team).exists(),
        "webhook": team.endpoints.exists(),
    }
    # Someone who looks around with the sample model is not sent back to the first step.
    skipped = {"model"} if pipeline or "sample" in request.GET else set()
    to_do = [step for step in done if not done[step] and step not in skipped]
    if not done["model"]:
        to_do.append("model")
    context = {
        **choices,
        "done": done,
        "count": sum(done.values()),
        "now": to_do[0] if to_do else "",
        "presets": preset_choices(),
        "pipeline": pipeline,
    }
    return render(request, "editors/start.html", context)
