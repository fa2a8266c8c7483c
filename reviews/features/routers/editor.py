"""The router's form, and trying it on some lines before it is saved."""

from collections.abc import Sequence
from typing import Any

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from reviews.core.router_specs import RouterSpec
from reviews.engine.config.routers import save_router
from reviews.engine.config.store import Saved
from reviews.models import Role
from reviews.web.access import MemberRequest, requires
from reviews.web.editor import Config, Editor
from reviews.web.hints import common_hints, provider_choices
from reviews.web.spec_forms import Choice, Hint, Section, SpecForm

from .trying import MODEL_LINES, try_lines
from .views import find

LAYOUT = [
    Section("", ["name", "slug", "description"]),
    Section("Routing", ["routes", "unsure"], "Patterns first. The model sees only what they leave."),
    Section("Model", ["use_model", "provider", "model", "instructions"]),
    Section(
        "Keys and timing",
        ["key_pattern", "quiet_minutes", "wait_seconds", "max_tokens"],
        "Repeats, outages and the reply's length.",
        folded=True,
    ),
]
ACTIONS = [
    Choice("flag", "Flag for a person to approve"),
    Choice("record", "Only count and keep"),
    Choice("notify", "Alert at once, with no person"),
    Choice("draft", "Start a draft in a pipeline"),
]
GROUPINGS = [
    Choice(None, "Automatic"),
    Choice("key", "The same key"),
    Choice("text", "The same text"),
    Choice("arguments", "The same arguments"),
    Choice("none", "Never group"),
]
FOLDED = ("pattern_only", "arguments", "propose", "choices", "default", "required")
RECENT_LINES = 5


class RouterEditor(Editor):
    noun = "router"
    template_name = "routers/editor.html"

    def build(self, without: Sequence[str]) -> SpecForm:
        pipelines = [Choice(each.slug, each.name) for each in self.team.pipelines.filter(archived=False)]
        hints = common_hints(self.team) | dict.fromkeys(FOLDED, Hint(folded=True))
        hints |= {
            "provider": Hint(provider_choices(self.team)),
            "pipeline": Hint([Choice("", "None"), *pipelines]),
            "action": Hint(ACTIONS, help="Redraft itself never blocks or deletes anything."),
            "group_by": Hint(GROUPINGS, folded=True),
            "window": Hint(folded=True, none=Choice(None, "No window")),
            "instructions": Hint(rows=3),
        }
        return SpecForm(RouterSpec, self.config, LAYOUT, hints, without=without)

    def parse(self, data: Config) -> RouterSpec:
        return RouterSpec.model_validate(data)

    def write(self, data: Config, note: str) -> Saved:
        return save_router(self.team, data, actor=self.request.member.user, note=note)

    def saved(self, saved: Saved) -> HttpResponse:
        if saved.change != "added":
            return super().saved(saved)
        messages.success(self.request, f"“{saved.entry}” is ready for events. {saved.notice}")
        return redirect("router_live", saved.entry.slug)

    def context(self) -> dict[str, Any]:
        recent = self.entry.events.order_by("-number").values_list("text", flat=True)[:50] if self.entry else []
        lines = [text for text in dict.fromkeys(recent) if len(text) < 500 and "\n" not in text][:RECENT_LINES]
        return {"lines": self.request.POST.get("_lines", "\n".join(lines)), "model_lines": MODEL_LINES}


@requires(Role.ADMIN)
def router_new(request: MemberRequest) -> HttpResponse:
    config: Config = {"provider": provider_choices(request.member.team)[0].value, "routes": [{}]}
    if slug := request.GET.get("copy"):
        config = RouterEditor.copy_of(request.member.team.routers, slug)
    return RouterEditor.add(request, config)


@requires(Role.ADMIN)
def router(request: MemberRequest, slug: str) -> HttpResponse:
    return RouterEditor.edit(request, find(request, slug))


@requires(Role.ADMIN)
@require_POST
def router_try(request: MemberRequest) -> HttpResponse:
    editor = RouterEditor.posted(request)

    def run(spec: RouterSpec) -> HttpResponse:
        tried = try_lines(editor.team, spec, request.POST.get("_lines", ""))
        return render(request, "routers/tried.html", {"tried": tried})

    return editor.try_out(run)
