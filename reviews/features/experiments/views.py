"""A pipeline's experiments, one experiment, and one live trial."""

from typing import Any

from django import forms
from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import Count
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST, require_safe

from agents.transcript import Content
from reviews.core.errors import Invalid, Refused
from reviews.core.specs import PipelineSpec
from reviews.core.text import drafts
from reviews.engine.config import live_trials
from reviews.engine.studies import experiments
from reviews.models import PipelineVersion, Role, State
from reviews.models.experiments import Experiment, LiveTrial, Pairing
from reviews.web import bulk_progress
from reviews.web.access import MemberRequest, requires
from reviews.web.changes import changes
from reviews.web.editor import announce

from . import adopting, figures
from .forms import ItemsForm, SetForm, TrialForm
from .sides import Side

PAGE = 10


@requires(Role.ADMIN)
@require_safe
def index(request: MemberRequest, slug: str) -> HttpResponse:
    pipeline = get_object_or_404(request.member.team.pipelines, slug=slug)
    own = Experiment.objects.filter(version__pipeline=pipeline).select_related("version", "author")
    trials = LiveTrial.objects.filter(candidate__pipeline=pipeline).select_related("candidate", "baseline")
    context = {
        "entry": pipeline,
        "noun": "pipeline",
        "tab": "experiments",
        "experiments": own.annotate(size=Count("pairings")).order_by("-id"),
        "trials": trials.order_by("-id")[: experiments.KEPT],
    }
    return render(request, "experiments/index.html", context)


@requires(Role.ADMIN)
@require_POST
def of_version(request: MemberRequest, slug: str, number: int) -> HttpResponse:
    """Plan one whose candidate is a stored version, with the critics that it had."""
    pipeline = get_object_or_404(request.member.team.pipelines, slug=slug)
    version = get_object_or_404(pipeline.versions, number=number)
    try:
        planned = experiments.plan(
            pipeline, version.spec, version.recipe.critics, name=f"Version {number}", author=request.member.user
        )
    except Refused as refusal:
        messages.error(request, refusal.message)
        return redirect("pipeline_history", slug)
    return redirect("experiment", planned.public_id)


@requires(Role.ADMIN)
def detail(request: MemberRequest, public_id: str) -> HttpResponse:
    own = Experiment.objects.filter(version__pipeline__team=request.member.team)
    experiment = get_object_or_404(own.select_related("version__pipeline"), public_id=public_id)
    if request.method == "POST":
        try:
            return _act(request, experiment) or redirect("experiment", public_id)
        except Refused as refusal:
            messages.error(request, refusal.message)
            return redirect("experiment", public_id)
    done = experiment.pairings.filter(done=True)
    progress = bulk_progress.Progress(experiment, done.count(), experiment.pairings.count(), "item")
    if request.htmx:
        return progress.poll(request)
    context: dict[str, Any] = {
        "experiment": experiment,
        "pipeline": experiment.version.pipeline,
        "progress": progress,
        "changes": changes(experiment.version.spec, experiment.spec),
        "other_critics": [each for each in experiment.recipe.critics if _differs(each, experiment.version)],
        "items_form": ItemsForm(experiment, initial={"size": progress.total or experiments.USUAL_ITEMS}),
        "set_form": SetForm(initial={"set_name": experiment.set_name}),
        "trial_form": TrialForm(),
    }
    # Its intervals hold for one look, so they are not shown while it runs.
    if progress.done and experiment.state != Experiment.State.RUNNING:
        page = Paginator(done.select_related("item__shown").order_by("id"), PAGE).get_page(request.GET.get("page"))
        rows = [_row(experiment, pairing) for pairing in page]
        context |= {"summary": figures.Summary(experiment), "page": page, "rows": rows}
    return render(request, "experiments/experiment.html", context)


@requires(Role.ADMIN)
def live_trial(request: MemberRequest, public_id: str) -> HttpResponse:
    own = LiveTrial.objects.filter(candidate__pipeline__team=request.member.team)
    trial = get_object_or_404(own.select_related("candidate__pipeline", "baseline"), public_id=public_id)
    pipeline = trial.candidate.pipeline
    if request.method == "POST":
        try:
            if request.POST.get("do") not in ("promote", "stop"):
                raise Invalid("Choose whether to promote the candidate or to stop the trial.")
            is_promoted = request.POST["do"] == "promote"
            (live_trials.promote if is_promoted else live_trials.stop)(trial, actor=request.member.user)
        except Refused as refusal:
            messages.error(request, refusal.message)
            return redirect("live_trial", public_id)
        winner = trial.candidate if is_promoted else trial.baseline
        messages.success(request, f"The trial has ended. All new items now use version {winner.number}.")
        return redirect("pipeline", pipeline.slug)
    arms = figures.arms_of(trial)
    context = {
        "trial": trial,
        "pipeline": pipeline,
        "arms": arms,
        "figures": figures.trial_figures(*arms),
        "changes": changes(trial.baseline.spec, trial.candidate.spec),
        "other_critics": [each for each in trial.candidate.recipe.critics if _differs(each, trial.baseline)],
    }
    return render(request, "experiments/live_trial.html", context)


def rendered(draft: Content | None, spec: PipelineSpec) -> str:
    return drafts.render_whole(draft, spec.shape, language=spec.language) if draft else ""


def _act(request: MemberRequest, experiment: Experiment) -> HttpResponse | None:
    sent, user = request.POST, request.member.user
    match sent.get("do"):
        case "choose":
            given = _cleaned(ItemsForm(experiment, sent))
            saved = given.get("saved")
            experiments.choose(experiment, experiments.MOST_ITEMS if saved else given["size"], saved)
        case "name":
            Experiment.objects.filter(pk=experiment.pk).update(**_cleaned(SetForm(sent)))
            messages.success(request, "Saved.")
        case "save":
            announce(request, adopting.save(experiment, actor=user))
            return redirect("pipeline", experiment.spec.slug)
        case "trial":
            trial = adopting.put_on_trial(experiment, _cleaned(TrialForm(sent))["percent"], actor=user)
            return redirect("live_trial", trial.public_id)
        case _:
            bulk_progress.act(request, experiment)
    return None


def _cleaned(form: forms.Form) -> dict[str, Any]:
    for name, errors in form.errors.items():
        raise Invalid(f"{form[name].label}: {errors[0]}")
    return form.cleaned_data


def _differs(critic: Any, version: PipelineVersion) -> bool:
    """Whether the version has this critic with other settings."""
    return any(each.slug == critic.slug and each != critic for each in version.recipe.critics)


def _row(experiment: Experiment, pairing: Pairing) -> dict[str, Any]:
    item, spec = pairing.item, pairing.item.spec
    old, new = Side.model_validate(pairing.old), Side.model_validate(pairing.new)
    approved = item.shown.content if item.shown and item.state == State.APPROVED else None
    sides = [("Old draft", old, rendered(old.draft, spec)), ("New draft", new, rendered(new.draft, experiment.spec))]
    return {"item": item, "sides": sides, "approved": rendered(approved, spec), "comments": new.comments}
