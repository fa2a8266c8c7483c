"""The things that come in several kinds, and the words for each kind."""

import inspect
from collections.abc import Mapping
from typing import Any

from pydantic import BaseModel

from agents import critics, writers
from agents.critics.base import CriticSpec
from agents.critics.rules import RULES
from agents.critics.rules.base import Rule
from agents.writers.base import WriterSpec
from agents.writers.toolbox import TOOLS, Tool

from .controls import Choice

Kinds = Mapping[str, type[BaseModel]]

FAMILIES: dict[type, Kinds] = {CriticSpec: critics.KINDS, Rule: RULES, WriterSpec: writers.KINDS, Tool: TOOLS}

# Where a capital letter is not enough to make a label of a kind or a choice.
_LABELS = {
    "llm": "Model",
    "http": "HTTP",
    "json": "JSON",
    "boolean": "Yes or no",
    "urls": "Links",
    "emails": "Email addresses",
    "chat": "One call",
    "tools": "With tools",
    "plan": "Plan and solve",
    "remote": "Remote agent",
    "max_tokens": "max_tokens",
    "max_completion_tokens": "max_completion_tokens",
}


def label_for(name: Any) -> str:
    text = str(name).replace("_", " ")
    return _LABELS.get(name) or text[:1].upper() + text[1:]


def kinds_of(model: type[BaseModel]) -> Kinds:
    """A model that is no family's base is its own only kind."""
    return FAMILIES.get(model) or {"entry": model}


def describe(name: str, model: type[BaseModel]) -> Choice:
    """A rule is described by the field that bears its name, and any other kind by its docstring."""
    if issubclass(model, Rule):
        field = model.model_fields[name]
        return Choice(name, field.title or label_for(name), field.description or "")
    return Choice(name, label_for(name), " ".join(inspect.cleandoc(model.__doc__ or "").partition("\n\n")[0].split()))


def kind_of(value: Mapping[str, Any], kinds: Kinds) -> str:
    if value.get("kind") in kinds:
        return value["kind"]
    return next((name for name in value if name in kinds), next(iter(kinds)))
