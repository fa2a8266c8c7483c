"""The critics' list, library and editor."""

from collections import defaultdict
from contextlib import suppress
from typing import Any

from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.views.decorators.http import require_POST

from agents.critics import KINDS
from agents.critics.base import CriticSpec
from reviews.core.errors import Invalid, Refused
from reviews.engine.config import store, variables
from reviews.models import Role
from reviews.web.access import MemberRequest, requires
from reviews.web.critic_form import CriticForm
from reviews.web.editor import Config
from reviews.web.spec_forms import describe

from . import advice, library, trials
from .try_form import TryForm


class CriticEditor(CriticForm):
    template_name = "editors/critic.html"

    new_inputs = False
    """Whether saving stopped at variables that would become new inputs."""

    def write(self, data: Config, note: str) -> store.Saved:
        if "_new_inputs" not in self.request.POST:
            self._ask_about_new_inputs()
        return store.save_critic(self.team, data, actor=self.request.member.user, note=note)

    def context(self) -> dict[str, Any]:
        kind, data = self.config["kind"], self.request.POST or self.request.GET
        return {
            "kind": describe(kind, KINDS[kind]),
            "pipelines": variables.pipelines_using(self.team, self.slug),
            "trying": TryForm(self.team, self.valid_spec(), initial=data.dict()),
            **self.advice(),
        }

    def valid_spec(self) -> CriticSpec | None:
        with suppress(Invalid):
            return self.spec()
        return None

    def advice(self) -> dict[str, Any]:
        spec = self.valid_spec()
        return {"warnings": advice.for_critic(self.team, spec) if spec else []}

    def _ask_about_new_inputs(self) -> None:
        spec, before = self.spec(), self.entry.version.spec if self.entry else None
        variables.check(self.team, spec, before=before, allow_new=True)
        try:
            variables.check(self.team, spec, before=before, allow_new=False)
        except Invalid:
            self.new_inputs = True
            raise


@requires(Role.ADMIN)
def critics(request: MemberRequest) -> HttpResponse:
    team, used_by = request.member.team, defaultdict(list)
    for pipeline in team.pipelines.filter(archived=False).select_related("current"):
        for slug in pipeline.version.spec.critics:
            used_by[slug].append(pipeline)
    rows = [
        {"critic": critic, "kind": describe(spec.kind, type(spec)), "spec": spec, "pipelines": used_by[critic.slug]}
        for critic in team.critics.select_related("current__author").order_by("archived", "name")
        for spec in [critic.version.spec]
    ]
    return render(request, "editors/critics.html", {"rows": rows})


@requires(Role.ADMIN)
def critic_new(request: MemberRequest) -> HttpResponse:
    """With `kind`, `library` or `copy` in the query, the editor; with none, the choice between them."""
    team, query = request.member.team, request.GET
    if "copy" in query:
        return CriticEditor.add(request, CriticEditor.copy_of(team.critics, query["copy"]))
    if starter := library.critics().get(query.get("library", "")):
        return CriticEditor.add(request, starter.spec.model_dump(mode="json") | {"slug": ""})
    if query.get("kind") in KINDS:
        return CriticEditor.add(request, {"kind": query["kind"]})
    if query:
        raise Http404
    context = {"kinds": [describe(*kind) for kind in KINDS.items()], "starters": library.critics().values()}
    return render(request, "editors/critic_new.html", context)


@requires(Role.ADMIN)
def critic(request: MemberRequest, slug: str) -> HttpResponse:
    return CriticEditor.edit(request, get_object_or_404(request.member.team.critics, slug=slug))


@requires(Role.ADMIN)
@require_POST
def critic_advice(request: MemberRequest) -> HttpResponse:
    return render(request, "editors/warnings.html", CriticEditor.posted(request).advice())


@requires(Role.ADMIN)
@require_POST
def critic_try(request: MemberRequest) -> HttpResponse:
    """Start a trial of the unsaved critic."""
    editor = CriticEditor.posted(request)
    trying = TryForm(editor.team, editor.valid_spec(), request.POST)
    context: dict[str, Any] = {"trying": trying}
    try:
        spec = editor.spec()
    except Invalid as invalid:
        editor.form.refuse(invalid)
        context["faulty"] = editor.form.faulty
    else:
        try:
            if trying.is_valid():
                context["trial"] = trials.try_critic(request.member, spec, trying.subject())
        except Refused as refusal:
            context["refusal"] = refusal.message
    return render(request, "editors/try.html", context, status=200 if "trial" in context else 422)
