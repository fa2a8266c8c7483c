"""The providers' list, presets, editor and test."""

from collections.abc import Sequence
from typing import Any

from django.contrib import messages
from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.debug import sensitive_post_parameters
from django.views.decorators.http import require_POST

from agents.models.settings import PRESETS
from reviews.core import limits
from reviews.core.errors import Invalid, Refused
from reviews.core.specs import ONE_SLOT_LIMITS, OPENAI_MODEL, ProviderSpec
from reviews.engine.config import lifecycle, store
from reviews.engine.providers import pausing
from reviews.models import Provider, Role
from reviews.models.trials import Trial
from reviews.web.access import MemberRequest, requires
from reviews.web.editor import Config, Editor, announce
from reviews.web.hints import common_hints
from reviews.web.spec_forms import Choice, Hint, Section, SpecForm

from . import trials

LAYOUT = [
    Section("", ["name", "slug", "base_url", "api_key", "model", "embedding_model"]),
    Section("Limits", ["max_concurrency", "requests_per_minute", "timeout", "context_size"], "Work waits its turn."),
    Section("Prices", ["prices"], "For models with no list price, or your own rates.", folded=True),
    Section("Compatibility", ["preset", "token_parameter", "json_mode"], "The preset sets these.", folded=True),
    Section("Extras", ["headers", "extra_body"], "For a gateway, or a vendor's own options.", folded=True),
]

SUGGESTED: dict[str, Config] = {"openai": {"model": OPENAI_MODEL}, "llama.cpp": {"model": "local"}}
NOTES = {
    "openai": "Needs an API key.",
    "azure": "Put your resource in the address. The model is the name of your deployment.",
    "anthropic": "Needs an API key. Critics are asked for JSON in their prompt.",
    "gemini": "Needs an API key from Google AI Studio.",
    "openrouter": "One key for many vendors. A model is named vendor/model.",
    "deepseek": "Needs an API key.",
    "groq": "Needs an API key.",
    "mistral": "Needs an API key.",
    "ollama": "On your own machine. For long prompts, start it with OLLAMA_CONTEXT_LENGTH=16384.",
    "lmstudio": "On your own machine. Load the model with a context that holds your prompts.",
    "vllm": "Your own server. The model is the name that it serves.",
    "llama.cpp": "Your own llama-server. Any model name will do.",
    "other": "Anything that answers /chat/completions.",
}
_HEADERS = "One on each line, as in X-Workspace: acme. Stored encrypted and never shown again."
_HEADERS_KEPT = "Headers are stored. Leave this empty to keep them, enter all of them anew, or enter - to remove them."


class ProviderEditor(Editor):
    noun = "provider"
    template_name = "editors/provider.html"

    @classmethod
    def config_of(cls, entry: Provider) -> Config:
        return entry.spec.model_dump(mode="json") if entry.spec else {"slug": entry.slug}

    def build(self, without: Sequence[str]) -> SpecForm:
        kept = "A key is stored. Leave this empty to keep it; it is cleared if the address changes."
        fresh = "Stored encrypted and never shown again. Leave it empty if the server needs none."
        presets = [Choice(name, preset.label) for name, preset in PRESETS.items()]
        hints = common_hints(self.team) | {
            "base_url": Hint(wide=True),
            "api_key": Hint(help=kept if self.entry and self.entry.stored_key_encrypted else fresh),
            "preset": Hint([Choice(None, "Guess from the address"), *presets], help="The kind of server."),
            "prices": Hint(noun="Model"),
            "headers": Hint(help=_HEADERS_KEPT if self.entry and self.entry.stored_headers_encrypted else _HEADERS),
            "extra_body": Hint(help='A JSON object that is added to every request, as {"reasoning_effort": "low"}.'),
            "model": Hint(
                help="Used where a pipeline or critic names no model. Leave it empty and test, to see the server's.",
                suggestions=self.entry.served_models if self.entry else (),
            ),
        }
        return SpecForm(ProviderSpec, self.config, LAYOUT, hints, without=without)

    def parse(self, data: Config) -> ProviderSpec:
        return ProviderSpec.model_validate(data)

    def is_taken_by(self, entry: Provider) -> bool:
        return entry.spec is not None

    def write(self, data: Config, note: str) -> store.Saved:
        if self.entry and self.entry.from_environment:
            raise Invalid("The server's environment defines this provider, so it cannot be changed here.")
        return store.save_provider(self.team, data, actor=self.request.member.user)

    def saved(self, saved: store.Saved) -> HttpResponse:
        if "_test" not in self.request.POST:
            return super().saved(saved)
        if saved.change != "unchanged":
            announce(self.request, saved)
        return _test(self.request, self.entries.get(pk=saved.entry.pk), "")

    def context(self) -> dict[str, Any]:
        tests = self.team.trials.filter(kind="provider", request__provider=self.slug)
        asked = self.request.GET.get("test", "")
        return {
            "note": NOTES.get(self.config.get("preset") or "", ""),
            "trial": tests.filter(public_id=asked).first() if asked.isalnum() else None,
            "first_run": not self.team.pipelines.exists(),
        }


def preset_choices() -> list[Choice]:
    return [Choice(name, preset.label, NOTES.get(name, "")) for name, preset in PRESETS.items()]


@requires(Role.ADMIN)
def providers(request: MemberRequest) -> HttpResponse:
    rows = [row for row in request.member.team.providers.prefetch_related("pauses") if row.spec]
    return render(request, "editors/providers.html", {"rows": rows, "presets": preset_choices()})


@sensitive_post_parameters()
@requires(Role.ADMIN)
def provider_new(request: MemberRequest) -> HttpResponse:
    name: Any = request.GET.get("preset", "other")
    if name not in PRESETS:
        raise Http404
    label = "" if name == "other" else PRESETS[name].label
    config = {"name": label, "preset": name, "base_url": PRESETS[name].base_url, **SUGGESTED.get(name, {})}
    return ProviderEditor.add(request, config | (ONE_SLOT_LIMITS if PRESETS[name].one_slot else {}))


@sensitive_post_parameters()
@requires(Role.ADMIN)
def provider(request: MemberRequest, slug: str) -> HttpResponse:
    return ProviderEditor.edit(request, _find(request, slug))


@requires(Role.ADMIN)
@require_POST
def provider_test(request: MemberRequest, slug: str) -> HttpResponse:
    return _test(request, _find(request, slug), request.POST.get("model", "").strip())


@requires(Role.ADMIN)
@require_POST
def provider_resume(request: MemberRequest, slug: str) -> HttpResponse:
    found = _find(request, slug)
    pausing.resume(found, actor=request.member.user)
    messages.success(request, f"The items that wait for “{found}” are trying again.")
    return redirect("status") if "status" in request.POST else redirect("provider", slug)


@requires(Role.ADMIN)
@require_POST
def provider_delete(request: MemberRequest, slug: str) -> HttpResponse:
    found = _find(request, slug)
    try:
        lifecycle.delete_provider(found, actor=request.member.user)
    except Refused as refusal:
        messages.error(request, refusal.message)
        return redirect("provider", slug)
    messages.success(request, f"Deleted “{found}” and its key.")
    return redirect("providers")


def _find(request: MemberRequest, slug: str) -> Provider:
    found = get_object_or_404(request.member.team.providers, slug=slug)
    if found.spec is None:
        raise Http404
    return found


def _test(request: MemberRequest, found: Provider, model: str) -> HttpResponse:
    assert found.spec
    trial: Trial | None = None
    try:
        limits.check(model, field="model", limit=200)
        trial = trials.try_provider(request.member, found, model or found.spec.model)
    except Refused as refusal:
        messages.warning(request, refusal.message)
    return redirect(reverse("provider", args=[found.slug]) + (f"?test={trial.public_id}" if trial else ""))
