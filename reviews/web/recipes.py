"""Starting points for a source and a webhook that connect a well-known system."""

from functools import cache
from importlib import resources
from typing import Any

from agents.values import Value
from reviews.core import yaml_text


class Recipe(Value):
    name: str
    receiving: tuple[str, ...]
    """What to do in the other system for the source, step by step."""
    sending: tuple[str, ...]
    sample: dict[str, Any]
    source: dict[str, Any]
    webhook: dict[str, Any]


@cache
def recipes() -> dict[str, Recipe]:
    text = resources.files(__package__).joinpath("recipes.yaml").read_bytes()
    return {slug: Recipe.model_validate(each) for slug, each in yaml_text.load(text).items()}
