"""The Teams page and the team switcher."""

from django.contrib import messages
from django.http import Http404, HttpResponse, HttpResponseRedirect
from django.shortcuts import redirect, render
from django.utils.http import url_has_allowed_host_and_scheme
from django.views.decorators.http import require_POST

from reviews.core.errors import Refused
from reviews.features.people import memberships
from reviews.models import Role
from reviews.web.access import TEAM_SESSION_KEY, MemberRequest, requires

from .forms import TeamNameForm


@requires(Role.VIEWER)
def teams(request: MemberRequest) -> HttpResponse:
    return _page(request)


@requires(Role.ADMIN)
@require_POST
def team_add(request: MemberRequest) -> HttpResponse:
    form = TeamNameForm(request.POST, prefix="new")
    if form.is_valid():
        try:
            member = memberships.add_team(request.member, form.cleaned_data["name"])
        except Refused as refusal:
            messages.error(request, refusal.message)
            return _page(request, status=refusal.status)
        request.session[TEAM_SESSION_KEY] = member.team_id
        messages.success(request, f"You are now in {member.team}, as its admin. Invite its people here.")
        return redirect("people")
    return _page(request, status=422, add_form=form)


@requires(Role.ADMIN)
@require_POST
def team_rename(request: MemberRequest) -> HttpResponse:
    form = TeamNameForm(request.POST)
    if form.is_valid():
        try:
            memberships.rename_team(request.member, form.cleaned_data["name"])
        except Refused as refusal:
            form.refuse(refusal)
        else:
            messages.success(request, "The team's name is saved.")
            return redirect("teams")
    return _page(request, status=422, rename_form=form)


@requires(Role.VIEWER)
@require_POST
def team_switch(request: MemberRequest) -> HttpResponse:
    """`team` is the public id of one of the person's teams, and `next` is a path to open in it."""
    member = next((entry for entry in request.memberships if entry.team.public_id == request.POST.get("team")), None)
    if member is None:
        raise Http404
    request.session[TEAM_SESSION_KEY] = member.team_id
    target = request.POST.get("next", "")
    return HttpResponseRedirect(target if url_has_allowed_host_and_scheme(target, allowed_hosts=None) else "/")


def _page(request: MemberRequest, *, status: int = 200, **forms: TeamNameForm) -> HttpResponse:
    team = request.member.team
    context = {
        "rename_form": TeamNameForm(initial={"name": team.name}),
        "add_form": TeamNameForm(prefix="new"),
    }
    return render(request, "people/teams.html", context | forms, status=status)
