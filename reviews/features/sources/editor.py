"""A source's form, with a sample whose values can be clicked, and the item that it would make."""

import json
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import islice
from typing import Any, NamedTuple

from agents.templates import as_text
from reviews.core.comparisons import subject_for
from reviews.core.connection_specs import SourceSpec
from reviews.core.errors import Refused
from reviews.engine import workflow
from reviews.engine.config import store
from reviews.engine.config.sources import save_source
from reviews.models import Source
from reviews.web.editor import Config, Editor
from reviews.web.hints import common_hints
from reviews.web.recipes import Recipe, recipes
from reviews.web.spec_forms import Choice, Hint, Section, SpecForm

from . import mapping

MOST_VALUES = 400
LAYOUT = [
    Section("", ["name", "slug", "pipeline"]),
    Section(
        "The item", ["inputs", "thread", "external_id", "when", "metadata"], "Click a box, then a value of the sample."
    ),
    Section("Who may send", ["auth", "auth_header", "secret"]),
    Section("A draft of its own", ["draft", "fields"], "For a sender that brings the text to review.", folded=True),
]
PROOFS = [
    Choice("token", "A token in the address"),
    Choice("hmac", "An HMAC in a header, as from GitHub or Shopify"),
    Choice("standard", "A Standard Webhooks signature"),
    Choice("slack", "Slack’s signature"),
    Choice("key", "Only an API key"),
]


class Leaf(NamedTuple):
    path: str
    text: str


class SourceEditor(Editor):
    noun = "source"
    template_name = "sources/editor.html"

    @classmethod
    def config_of(cls, entry: Source) -> Config:
        return entry.spec.model_dump(mode="json")

    def build(self, without: Sequence[str]) -> SpecForm:
        subjects = [Choice(leaf.path, f"When {leaf.path}") for leaf in self.leaves]
        hints = common_hints(self.team) | {
            "pipeline": Hint([Choice(each.slug, each.name) for each in self.team.pipelines.filter(archived=False)]),
            "when": Hint(subjects=subjects),
            "auth": Hint(PROOFS, wide=True),
            "secret": Hint(help="Leave it empty to keep the stored one, or to have one made."),
            **dict.fromkeys(("inputs", "metadata", "fields", "thread", "external_id"), Hint(rows=1)),
        }
        return SpecForm(SourceSpec, self.config, LAYOUT, hints, without=without)

    def parse(self, data: Config) -> SourceSpec:
        return SourceSpec.model_validate(data)

    def write(self, data: Config, note: str) -> store.Saved:
        return save_source(self.team, data, actor=self.request.member.user)

    def context(self) -> dict[str, Any]:
        return {"recipes": recipes(), "recipe": self.recipe, **self.preview()}

    @property
    def recipe(self) -> Recipe | None:
        return None if self.slug else recipes().get(self.request.GET.get("recipe", ""))

    @cached_property
    def sample(self) -> str:
        """What is in the box; at first the chosen request, else the newest, else the recipe's."""
        if "_sample" in self.request.POST:
            return self.request.POST["_sample"][: mapping.MOST_BYTES]
        if self.entry:
            requests = self.entry.requests.order_by("-id")
            chosen = self.request.GET.get("request", "")
            request = (requests.filter(public_id=chosen) if chosen.isalnum() else requests).first()
            if request:
                return json.dumps(json.loads(request.payload), indent=2, ensure_ascii=False)
        return json.dumps(self.recipe.sample, indent=2, ensure_ascii=False) if self.recipe else ""

    @cached_property
    def leaves(self) -> list[Leaf]:
        try:
            return list(islice(_leaves(mapping.read(self.sample), ""), MOST_VALUES))
        except Refused:
            return []

    def preview(self) -> dict[str, Any]:
        if not self.sample.strip():
            return {}
        try:
            payload, spec = mapping.read(self.sample), self.spec()
            if not mapping.is_wanted(spec, payload):
                return {"is_skipped": True}
            submission = mapping.submission_for(spec, payload)
            pipeline = self.team.pipelines.filter(slug=spec.pipeline).first()
            return {"made": pipeline and workflow.prepare(pipeline, submission), "submission": submission}
        except Refused as refusal:
            return {"problem": str(refusal.problems[0])}


def _leaves(value: Any, path: str) -> Iterator[Leaf]:
    """A list is offered whole, and by its last entry, which in a conversation is the newest."""
    if isinstance(value, dict):
        for key, each in value.items():
            if '"' not in key:
                needs_no_prefix = not path and key.isidentifier()
                yield from _leaves(each, key if needs_no_prefix else subject_for(path or "payload", key))
    elif isinstance(value, list):
        yield Leaf(path or "payload", f"The whole list of {len(value)}")
        for each in value[-1:]:
            yield from _leaves(each, f"{path or 'payload'}.last")
    else:
        yield Leaf(path or "payload", as_text(value)[:200])
