"""The list of proposals, and one proposal with what it was drawn from and its backtest."""

from contextlib import suppress
from typing import Any

from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import Count
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django_htmx.http import HttpResponseClientRefresh

from reviews.core.errors import Conflict, Refused
from reviews.engine.steps.workers import live_workers
from reviews.engine.workflow import auto_approval
from reviews.features.learning import changes, proposals, searching
from reviews.features.learning.forms import LookForm
from reviews.features.learning.results import Results
from reviews.models import Role
from reviews.models.learning import Proposal, Search
from reviews.web.access import MemberRequest, requires

from .backtests import PAGE, results_context

State = Proposal.State


@requires(Role.ADMIN)
def index(request: MemberRequest) -> HttpResponse:
    team = request.member.team
    form = LookForm(team, request.POST or None)
    if form.is_valid():
        searching.start(form.cleaned_data["pipeline"], ask_model=form.cleaned_data["ask_model"])
        return redirect("proposals")
    proposals.follow_edits(team)
    own = Proposal.objects.filter(pipeline__team=team).select_related("pipeline", "backtest", "decided_by")
    searches = Search.objects.filter(pipeline__team=team, pipeline__archived=False).select_related("pipeline")
    looking = searches.filter(finished_at=None).exists()
    if request.htmx:
        testing = own.filter(backtest__state="running", backtest__estimate__most_calls=0).exists()
        return HttpResponse(status=204) if looking or testing else HttpResponseClientRefresh()
    waiting = own.filter(state=State.OPEN).annotate(drawn_from=Count("sources__revision__item", distinct=True))
    opened = list(waiting.order_by("pipeline__name", "-drawn_from", "id"))
    context = {
        "form": form,
        "opened": list(zip(opened, Results.of_each([each.backtest for each in opened]), strict=True)),
        "page": Paginator(own.exclude(state=State.OPEN).order_by("-decided_at"), PAGE).get_page(
            request.GET.get("page")
        ),
        "searches": searches.order_by("pipeline__name"),
        "polls": looking
        or any(e.backtest.state == "running" and not e.backtest.estimate["most_calls"] for e in opened),
        "unattended": looking and not live_workers().exists(),
    }
    return render(request, "learning/proposals.html", context, status=422 if form.errors else 200)


@requires(Role.ADMIN)
def detail(request: MemberRequest, public_id: str) -> HttpResponse:
    proposals.follow_edits(request.member.team)
    found = Proposal.objects.select_related("pipeline__current", "backtest", "version", "decided_by")
    proposal = get_object_or_404(found, pipeline__team=request.member.team, public_id=public_id)
    if request.method == "POST":
        try:
            _act(request, proposal)
        except Refused as refusal:
            messages.error(request, refusal.message)
        return redirect("proposal", public_id)
    context = results_context(request, proposal.backtest) | {
        "proposal": proposal,
        "sources": proposal.sources.select_related("revision__item", "comment__decision__reviewer"),
        "critic": request.member.team.critics.filter(slug=proposal.critic, archived=False).first(),
        "auto_approving": auto_approval.relying_on(proposal.pipeline) if proposal.state == State.OPEN else [],
        "also_in": changes.users_of(proposal.critic, proposal.pipeline),
        **_standing(proposal),
    }
    return render(request, "learning/proposal.html", context)


def _standing(proposal: Proposal) -> dict[str, Any]:
    if proposal.state == State.ACCEPTED:
        return dict(zip(("before", "since"), proposals.before_and_since(proposal), strict=True))
    with suppress(Conflict):
        return {"overtaken": changes.under_test(proposal.pipeline, proposal) != proposal.backtest.spec}
    return {}


def _act(request: MemberRequest, proposal: Proposal) -> None:
    member, action = request.member, request.POST.get("action")
    if action == "accept":
        version = proposals.accept(member, proposal, backtest=request.POST.get("backtest", "")).version
        assert version
        messages.success(request, f"Accepted. New items in “{proposal.pipeline}” use version {version.number}.")
    elif action == "undo":
        version = proposals.undo(member, proposal).version
        assert version
        messages.success(request, f"Undone. New items in “{proposal.pipeline}” use version {version.number}.")
    elif action == "dismiss":
        proposals.dismiss(member, proposal)
    elif action == "reopen":
        proposals.reopen(member, proposal)
