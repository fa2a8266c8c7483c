"""Whether a text is what its pipeline's `format` promises to those who receive it."""

import json
from typing import NoReturn

from reviews.core.errors import Invalid
from reviews.models import Item


def format_problem(item: Item, text: str) -> str:
    """Empty when there is none. A draft of files alone has no text to judge."""
    if item.spec.format != "json" or not text:
        return ""
    if text.lstrip().startswith("```") and _allows_code_fence(item):
        return ""
    try:
        # Numbers stay text, since Python refuses to convert very long ones that JSON allows.
        json.loads(text, parse_int=str, parse_constant=_refuse_constant)
    except json.JSONDecodeError as error:
        return f"This is not valid JSON: it goes wrong at line {error.lineno}, column {error.colno}."
    except ValueError as error:
        return f"This is not valid JSON: {error} is not a JSON value."
    except RecursionError:
        return "This JSON is nested too deeply to be read."
    return ""


def require_format(item: Item, text: str) -> None:
    problem = format_problem(item, text)
    if problem:
        raise Invalid(problem, field="text")


def _allows_code_fence(item: Item) -> bool:
    """The rule that allows the fence also judges what is inside it."""
    rules = [rule for critic in item.pinned.recipe.critics for rule in getattr(critic, "rules", ())]
    return any(getattr(rule, "allow_fence", False) for rule in rules)


def _refuse_constant(name: str) -> NoReturn:
    raise ValueError(name)
