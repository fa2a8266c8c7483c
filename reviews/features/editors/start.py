"""The first-run path. Each step is ticked off by what the team has, so it needs no state of its own."""

from django.http import HttpResponse
from django.shortcuts import render

from reviews.models import Invitation, Role
from reviews.web.access import MemberRequest, requires

from .pipelines import template_choices
from .providers import preset_choices


@requires(Role.ADMIN)
def start(request: MemberRequest) -> HttpResponse:
    team, choices = request.member.team, template_choices(request)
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
    context = {
        **choices,
        "done": done,
        "count": sum(done.values()),
        "now": next(
            (step for step in done if not done[step] and step not in skipped), "" if done["model"] else "model"
        ),
        "presets": preset_choices(),
        "pipeline": pipeline,
    }
    return render(request, "editors/start.html", context)
