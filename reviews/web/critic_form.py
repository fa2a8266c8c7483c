"""A critic's form. The editor saves it, and a backtest runs it unsaved."""

from collections.abc import Sequence

from agents.critics import KINDS, parse_critic
from agents.critics.base import CriticSpec

from .editor import Config, Editor
from .hints import common_hints, provider_choices
from .spec_forms import REST, Choice, Hint, Section, SpecForm

LAYOUT = [
    Section("", ["name", "slug", "blocking"]),
    Section("What it checks", [REST]),
    Section("Fields", ["fields"], "Judge only some of a draft's fields, by name.", folded=True),
    Section("Model", ["provider", "model", "temperature", "max_tokens"], "Another model sees other mistakes."),
    Section("Files", ["base", "allow", "protect"], "For a change to existing code.", folded=True),
    Section("Speed", ["benchmark", "max_slowdown"], "Block a draft that is slower than before.", folded=True),
    Section("How it runs", ["auth_secret", "auth_header", "runner", "timeout", "memory_mb"]),
    Section("Scores and polish", ["min_score", "min_improvements"], "Optional ways to ask for more.", folded=True),
]


class CriticForm(Editor):
    noun = "critic"

    def build(self, without: Sequence[str]) -> SpecForm:
        hints = common_hints(self.team) | {
            "provider": Hint([Choice("", "The pipeline's"), *provider_choices(self.team)], help="Who runs the model."),
            **dict.fromkeys(("prompt", "tests"), Hint(rows=6)),
        }
        return SpecForm(KINDS[self.config["kind"]], self.config, LAYOUT, hints, without=without)

    def parse(self, data: Config) -> CriticSpec:
        return parse_critic(data)
