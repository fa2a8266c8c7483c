"""The list of backtests, one backtest, the critic editor's panel, and labelled examples."""

from typing import Any

from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import Count, Q
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from agents.critics.base import CriticSpec
from reviews.core.errors import Invalid
from reviews.engine.workflow.labels import counted
from reviews.features.learning import examples
from reviews.features.learning.forms import DraftsForm, ExamplesForm, SavedCriticForm
from reviews.features.learning.results import Results
from reviews.models import Comment, Role
from reviews.models.learning import Backtest, ExampleFile
from reviews.web import bulk_progress
from reviews.web.access import MemberRequest, requires
from reviews.web.changes import changes
from reviews.web.critic_form import CriticForm

PAGE = 20


@requires(Role.ADMIN)
def index(request: MemberRequest) -> HttpResponse:
    form = SavedCriticForm(request.member.team, request.POST or None)
    if form.is_valid():
        try:
            return redirect("backtest", form.begin(request.member, form.cleaned_data["critic"]).public_id)
        except Invalid as invalid:
            form.add_error(None, invalid.message)
    return _index(request, form=form)


@requires(Role.ADMIN)
def add_examples(request: MemberRequest) -> HttpResponse:
    if request.method != "POST":
        return redirect("backtests")
    form = ExamplesForm(request.member.team, request.POST, request.FILES)
    if form.is_valid():
        pipeline, file = form.cleaned_data["pipeline"], form.cleaned_data["file"]
        try:
            messages.success(request, str(examples.add(pipeline, file.file, file.name, author=request.member.user)))
            return redirect("backtests")
        except Invalid as invalid:
            form.add_error("file", f"Nothing was imported. {invalid.message}")
    return _index(request, importing=form)


@requires(Role.ADMIN)
@require_POST
def remove_examples(request: MemberRequest, public_id: str) -> HttpResponse:
    file = get_object_or_404(ExampleFile, pipeline__team=request.member.team, public_id=public_id)
    examples.remove(file, actor=request.member.user)
    messages.success(request, f"Removed the examples from “{file.name}”.")
    return redirect("backtests")


@requires(Role.ADMIN)
def detail(request: MemberRequest, public_id: str) -> HttpResponse:
    backtest = _find(request, public_id)
    if backtest.proposal:
        return redirect("proposal", backtest.proposal.public_id)
    if request.method == "POST":
        bulk_progress.act(request, backtest)
        return redirect("backtest", public_id)
    if request.htmx:
        return Results(backtest).progress.poll(request)
    context = results_context(request, backtest)
    if backtest.compared and backtest.current:
        context["changes"] = changes(backtest.current.spec, backtest.spec)
    return render(request, "learning/backtest.html", context)


@requires(Role.ADMIN)
def panel(request: MemberRequest, public_id: str) -> HttpResponse:
    """What the critic editor shows of a backtest, and its buttons."""
    backtest = _find(request, public_id)
    bulk_progress.act(request, backtest)
    return _panel(request, backtest)


@requires(Role.ADMIN)
@require_POST
def unsaved(request: MemberRequest) -> HttpResponse:
    """Backtest the critic editor's form as it stands."""
    form = DraftsForm(request.member.team, request.POST)

    def run(spec: CriticSpec) -> HttpResponse:
        if not form.is_valid():
            raise Invalid("Choose a pipeline and a number of drafts.")
        return _panel(request, form.begin(request.member, spec))

    return CriticForm.posted(request).try_out(run)


def results_context(request: MemberRequest, backtest: Backtest) -> dict[str, Any]:
    """For `learning/results.html`."""
    results = Results(backtest)
    sizes = {group.key: group.size for group in results.groups}
    first_filled = next((key for key, size in sizes.items() if size), "caught")
    asked = request.GET.get("show", "")
    show = asked if asked in sizes else first_filled
    page = Paginator(results.verdicts(show), PAGE).get_page(request.GET.get("page"))
    decisions = counted().filter(seen__in=[verdict.revision_id for verdict in page]).values("pk")
    comments = list(Comment.objects.filter(decision__in=decisions).select_related("decision"))
    rows = [(each, [c for c in comments if c.decision.seen_id == each.revision_id]) for each in page]
    return {"backtest": backtest, "results": results, "show": show, "page": page, "rows": rows}


def _panel(request: MemberRequest, backtest: Backtest) -> HttpResponse:
    return render(request, "learning/panel_result.html", {"backtest": backtest, "results": Results(backtest)})


def _find(request: MemberRequest, public_id: str) -> Backtest:
    found = Backtest.objects.select_related("version__pipeline", "current", "proposal", "author")
    return get_object_or_404(found, version__pipeline__team=request.member.team, public_id=public_id)


def _index(
    request: MemberRequest, *, form: SavedCriticForm | None = None, importing: ExamplesForm | None = None
) -> HttpResponse:
    team = request.member.team
    own = Backtest.objects.filter(version__pipeline__team=team, proposal=None).exclude(state=Backtest.State.READY)
    newest_first = own.select_related("version__pipeline", "current").order_by("-id")
    page = Paginator(newest_first, PAGE).get_page(request.GET.get("page"))
    files = ExampleFile.objects.filter(pipeline__team=team).select_related("pipeline").order_by("-id")
    context = {
        "page": page,
        "runs": Results.of_each(list(page)),
        "form": form or SavedCriticForm(team),
        "importing": importing or ExamplesForm(team),
        "files": files.annotate(size=Count("examples"), bad=Count("examples", filter=Q(examples__good=False))),
    }
    return render(request, "learning/backtests.html", context, status=422 if request.method == "POST" else 200)
