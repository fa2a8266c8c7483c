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
from reviews.features.learning.forms import SearchForm
from reviews.features.learning.results import Results
from reviews.models import Role
from reviews.models.learning import Backtest, Proposal, Search
from reviews.web import bulk_progress
from reviews.web.access import MemberRequest, requires

from .backtests import PAGE, results_context

State = Proposal.State


@requires(Role.ADMIN)
def index(request: MemberRequest) -> HttpResponse:
    team = request.member.team
    form = SearchForm(team, request.POST or None)
    if form.is_valid():
        searching.start(form.cleaned_data["pipeline"], ask_model=form.cleaned_data["ask_model"])
        return redirect("proposals")
    proposals.follow_edits(team)
    own = Proposal.objects.filter(pipeline__team=team).select_related("pipeline", "backtest", "decided_by")
    searches = Search.objects.filter(pipeline__team=team, pipeline__archived=False).select_related("pipeline")
    searching_now = searches.filter(finished_at=None).exists()
    waiting = own.filter(state=State.OPEN)
    free_backtests = waiting.filter(backtest__state=Backtest.State.RUNNING, backtest__estimate__most_calls=0)
    polls = searching_now or free_backtests.exists()
    if request.htmx:
        return HttpResponse(status=204) if polls else HttpResponseClientRefresh()
    waiting = waiting.annotate(drawn_from=Count("sources__revision__item", distinct=True))
    opened = list(waiting.order_by("pipeline__name", "-drawn_from", "id"))
    decided = own.exclude(state=State.OPEN).order_by("-decided_at")
    context = {
        "form": form,
        "opened": list(zip(opened, Results.of_each([each.backtest for each in opened]), strict=True)),
        "page": Paginator(decided, PAGE).get_page(request.GET.get("page")),
        "searches": searches.order_by("pipeline__name"),
        "polls": polls,
        "unattended": searching_now and not live_workers().exists(),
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
    if request.htmx:
        return Results(proposal.backtest).progress.poll(request)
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
        before, since = proposals.before_and_since(proposal)
        return {"before": before, "since": since}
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
    else:
        bulk_progress.act(request, proposal.backtest)
