"""The pipelines' list, templates and editor."""

import re
from collections.abc import Sequence
from typing import Any

from django.contrib import messages
from django.db.models import Count, Q
from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from agents.critics.base import CriticSpec
from reviews.core.comparisons import subject_for
from reviews.core.errors import Invalid
from reviews.core.specs import PipelineSpec, as_config
from reviews.engine.config import lifecycle, store
from reviews.engine.providers import budgets
from reviews.engine.providers.worst_case import worst_case
from reviews.engine.studies import experiments
from reviews.engine.workflow.estimate import estimate_redo
from reviews.models import WORKING, Role, State, Team
from reviews.models.experiments import Experiment
from reviews.models.pipelines import inputs_of, recipe_of
from reviews.web.access import MemberRequest, requires
from reviews.web.editor import Config, Editor
from reviews.web.hints import common_hints, provider_choices
from reviews.web.spec_forms import Choice, Hint, Section, SpecForm, describe

from . import advice, library, trials
from .conditions import try_conditions
from .try_form import InputsForm

LAYOUT = [
    Section("", ["name", "slug"]),
    Section(
        "Inputs", ["description", "inputs", "title_input"], "How submitters are asked.", folded=True, step="It comes in"
    ),
    Section("", ["task", "system", "provider", "model"], step="It is written"),
    Section("Fields", ["fields"], "For a draft with parts, such as a subject and a reply.", folded=True),
    Section(
        "References and examples",
        ["team_references", "references", "examples", "reference_budget", "max_passages"],
        "What to write from and check against.",
        folded=True,
    ),
    Section(
        "Writer", ["writer", "format", "language"], "Tools, plans or your own agent, and a draft's format.", folded=True
    ),
    Section(
        "Limits",
        ["daily_budget", "cost_budget", "token_budget", "max_tokens", "temperature"],
        "Spending a day and an item, and a draft's length.",
        folded=True,
    ),
    Section("", ["critics"], step="It is checked"),
    Section(
        "Rewrites",
        ["max_rewrites", "polish", "check_comments", "findings_language"],
        "What follows a failed check.",
        folded=True,
    ),
    Section(
        "Help for reviewers",
        ["review_guide", "rejection_reasons", "rewrite_instructions"],
        "What to check, and comments to pick from.",
        folded=True,
        step="It is signed off",
    ),
    Section(
        "Stages",
        ["stages", "several_stages"],
        "Sign-off in order: an editor, then legal, then the client.",
        folded=True,
    ),
    Section(
        "Review policy",
        ["reviewers", "approvals", "max_rejections", "due_minutes", "undo_seconds", "self_review"],
        "Who decides, how many, and by when.",
        folded=True,
    ),
]


class PipelineEditor(Editor):
    noun = "pipeline"
    template_name = "editors/pipeline.html"

    def build(self, without: Sequence[str]) -> SpecForm:
        own = list(self.team.critics.select_related("current"))
        self.starters = {
            slug: starter for slug, starter in library.critics().items() if slug not in {each.slug for each in own}
        }
        self.critics = {slug: starter.spec for slug, starter in self.starters.items()}
        self.critics |= {critic.slug: critic.version.spec for critic in own}
        critics = [
            *(_offer(critic.version.spec) for critic in own if not critic.archived),
            *(Choice(slug, each.spec.name, each.summary, "Library") for slug, each in self.starters.items()),
        ]
        reviewers = self.team.memberships.at_least(Role.REVIEWER).order_by("user__email")
        hints = common_hints(self.team) | {
            "provider": Hint(provider_choices(self.team)),
            "critics": Hint(critics, help="Each checks every draft. One from the library is copied to your critics."),
            "reviewers": Hint(
                [Choice(member.user.email.lower(), str(member.user)) for member in reviewers],
                help="With nobody ticked, any reviewer or admin may decide.",
            ),
            "writer": Hint(
                help="How drafts are written.", none=Choice(None, "No writer", "Submitters send their own drafts.")
            ),
            "review_guide": Hint(rows=2),
            "FieldSpec.description": Hint(wide=True),
            **dict.fromkeys(("FieldSpec.label", "FieldSpec.optional"), Hint(folded=True)),
            "StageSpec.when": Hint(
                subjects=self._subjects(), help="When it applies. Other drafts pass over this stage."
            ),
            "StageSpec.review_guide": Hint(rows=2, folded=True),
            "StageSpec.due_minutes": Hint(folded=True),
            "references": Hint(noun="Document", help="Short texts for this pipeline alone."),
            "team_references": Hint(
                [Choice(each.slug, each.name) for each in self.team.references.filter(archived=False)],
                help="Upload more under References, in the top menu.",
            ),
        }
        return SpecForm(PipelineSpec, self.config, LAYOUT, hints, without=without)

    def _subjects(self) -> list[Choice]:
        """The fields and inputs that a stage's condition can compare, those that are not saved yet too."""
        typed = [value for key, value in self.request.POST.items() if re.fullmatch(r"fields-n?\d+-name", key)]
        fields = typed or [field["name"] for field in self.config.get("fields", ())]
        inputs = [each.name for each in self.entry.version.inputs] if self.entry else []
        return [
            *(Choice(subject_for("fields", name), f"When the field {name}") for name in map(str, fields) if name),
            *(Choice(subject_for("inputs", name), f"When the input {name}") for name in inputs),
            Choice("text", "When the draft"),
        ]

    def parse(self, data: Config) -> PipelineSpec:
        return PipelineSpec.model_validate(data)

    def write(self, data: Config, note: str) -> store.Saved:
        actor = self.request.member.user
        for slug in self.spec().critics:
            if slug in self.starters and not self.team.critics.filter(slug=slug).exists():
                store.save_critic(self.team, as_config(self.starters[slug].spec), actor=actor, note="From the library.")
        return store.save_pipeline(self.team, data, actor=actor, note=note)

    def submit(self) -> HttpResponse:
        if not (self.entry and "_experiment" in self.request.POST):
            return super().submit()
        spec, name = self.spec(), self.note[:500] or "Unsaved changes"
        planned = experiments.plan(self.entry, spec, self.critics_of(spec), name=name, author=self.request.member.user)
        return redirect("experiment", planned.public_id)

    def critics_of(self, spec: PipelineSpec) -> list[CriticSpec]:
        return [self.critics[slug] for slug in spec.critics if slug in self.critics]

    def context(self) -> dict[str, Any]:
        preview = self.preview()
        preview["trying"] = InputsForm(self.entry, preview.get("inputs", ()))
        if not self.entry:
            return preview
        version = self.entry.version
        unused = not self.team.items.exists()
        outdated = self.entry.items.filter(team=self.team).outdated()
        count = outdated.count()
        return {
            "endpoints": self.team.endpoints.filter(Q(pipeline=None) | Q(pipeline=self.entry)),
            "outdated": count,
            "redo_estimate": estimate_redo(self.entry, outdated) if count else None,
            "over_budget": budgets.is_over_budget(self.entry),
            "unused": unused,
            "obstacles": advice.obstacles(self.team, version.spec, version.recipe.critics) if unused else [],
            **preview,
        }

    def preview(self) -> dict[str, Any]:
        """What the form would come to if it were saved."""
        try:
            spec = self.spec()
        except Invalid as invalid:
            label = self.form.root.at(f".{invalid.field}").label
            return {"unfinished": f"{label}: {invalid.message}" if label else invalid.message}
        critics = self.critics_of(spec)
        inputs = inputs_of(spec, recipe_of(spec, critics))
        had = {each.name for each in self.entry.version.inputs if each.required} if self.entry else None
        return {
            "spec": spec,
            "inputs": inputs,
            "new_inputs": [each.name for each in inputs if had is not None and each.required and each.name not in had],
            "tried": try_conditions(self.entry, spec) if self.entry else [],
            "estimate": worst_case(self.team, spec, critics),
            "warnings": advice.for_pipeline(self.team, spec, critics),
        }


def _offer(spec: CriticSpec) -> Choice:
    about = f"{describe(spec.kind, type(spec)).label} critic, {'blocking' if spec.blocking else 'advisory'}"
    return Choice(spec.slug, spec.name or spec.slug, about)


@requires(Role.ADMIN)
def pipelines(request: MemberRequest) -> HttpResponse:
    team = request.member.team
    counts = team.items.filter(state__in=[*WORKING, State.IN_REVIEW]).values("pipeline")
    counts = counts.annotate(waiting=Count("id", Q(state=State.IN_REVIEW)), working=Count("id", Q(state__in=WORKING)))
    by_pipeline = {row["pipeline"]: row for row in counts}
    spent = budgets.spending_today(team)
    rows = [
        {
            **by_pipeline.get(pipeline.pk, {}),
            "pipeline": pipeline,
            "spec": pipeline.version.spec,
            "spent": spent[pipeline.pk],
            "over_budget": budgets.is_over_budget(pipeline, spent[pipeline.pk]),
        }
        for pipeline in team.pipelines.select_related("current").order_by("archived", "name")
    ]
    return render(request, "editors/pipelines.html", {"rows": rows})


@requires(Role.ADMIN)
def pipeline_new(request: MemberRequest) -> HttpResponse:
    """With `template` or `copy` in the query, the editor; with neither, the choice of a template."""
    team, query = request.member.team, request.GET
    if "copy" in query:
        config = PipelineEditor.copy_of(team.pipelines, query["copy"])
        return PipelineEditor.add(request, _without_archived_critics(team, config))
    if "template" not in query:
        return render(request, "editors/pipeline_new.html", template_choices(request))
    starter = library.templates().get(query["template"])
    if not starter and query["template"] != "blank":
        raise Http404
    config = starter.spec.model_dump(mode="json") if starter else {"writer": {"kind": "chat"}}
    config |= {"slug": "", "provider": provider_choices(team)[0].value}
    return PipelineEditor.add(request, _without_archived_critics(team, config))


def _without_archived_critics(team: Team, config: Config) -> Config:
    archived = set(team.critics.filter(archived=True).values_list("slug", flat=True))
    return config | {"critics": [slug for slug in config.get("critics", ()) if slug not in archived]}


def template_choices(request: MemberRequest) -> dict[str, Any]:
    critics = library.critics()
    return {
        "templates": [
            (starter, [critics[slug].spec.name for slug in starter.spec.critics])
            for starter in library.templates().values()
        ],
        "has_provider": len(provider_choices(request.member.team)) > 1,
    }


@requires(Role.ADMIN)
def pipeline(request: MemberRequest, slug: str) -> HttpResponse:
    """With `experiment` in the query, the form opens with that one's candidate."""
    found = get_object_or_404(request.member.team.pipelines, slug=slug)
    public_id = request.GET.get("experiment", "")
    if request.method == "POST" or not public_id.isalnum():
        return PipelineEditor.edit(request, found)
    tried = get_object_or_404(Experiment, version__pipeline=found, public_id=public_id)
    base = tried.version.spec.model_dump(mode="json")
    return PipelineEditor(request, tried.spec.model_dump(mode="json"), slug=slug, base=base).page()


@requires(Role.ADMIN)
@require_POST
def pipeline_try(request: MemberRequest) -> HttpResponse:
    """Run the unsaved form once."""
    editor = PipelineEditor.posted(request)

    def run(spec: PipelineSpec) -> HttpResponse:
        critics = editor.critics_of(spec)
        trying = InputsForm(editor.entry, inputs_of(spec, recipe_of(spec, critics)), request.POST)
        trial = trials.try_pipeline(request.member, spec, critics, *trying.subject())
        return render(request, "editors/trial.html", {"trial": trial})

    return editor.try_out(run)


@requires(Role.ADMIN)
@require_POST
def pipeline_preview(request: MemberRequest) -> HttpResponse:
    editor = PipelineEditor.posted(request)
    context = editor.preview()
    asked = [f"try_input-{entry.name}" for entry in context.get("inputs", ())]
    # The boxes of Try it are replaced only when the inputs change, or they would lose the cursor.
    if "inputs" in context and asked != [key for key in request.POST if key.startswith("try_input-")]:
        context["new_boxes"] = InputsForm(editor.entry, context["inputs"], request.POST)
    return render(request, "editors/preview.html", context)


@requires(Role.ADMIN)
@require_POST
def pipeline_pause(request: MemberRequest, slug: str) -> HttpResponse:
    found = get_object_or_404(request.member.team.pipelines, slug=slug)
    paused = "resume" not in request.POST
    lifecycle.set_paused(found, paused, actor=request.member.user)
    messages.success(request, f"“{found}” is {'paused' if paused else 'running again'}.")
    return redirect("pipeline", slug)
