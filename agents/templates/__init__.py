"""Templates for prompts, conditions and mappings. They are Liquid; `values` says what a value means in them."""

import json
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import lru_cache
from typing import Annotated, Any

from liquid import RenderContext
from liquid.ast import ConditionalBlockNode, Node
from liquid.builtin.expressions import FilteredExpression, Path
from liquid.builtin.tags.if_tag import IfNode
from liquid.builtin.tags.unless_tag import UnlessNode
from liquid.exceptions import LiquidError, ResourceLimitError
from liquid.expression import Expression
from pydantic import AfterValidator, Field

from ..faults import LastingFault
from .conditions import STRICT
from .environment import ESCAPE, OUTPUTS, parse
from .values import as_text

__all__ = [
    "Condition",
    "Template",
    "as_text",
    "checked",
    "checked_structure",
    "fill",
    "holds",
    "is_template",
    "literal",
    "paths_in",
    "render",
    "requirements",
    "variables",
]

_ONE_OUTPUT = re.compile(r"\{\{(?:(?!\}\}).)*\}\}", re.DOTALL)


def render(source: str, values: Mapping[str, Any], *, escape: Callable[[str], str] = str) -> str:
    """Fill a template in, passing each `{{ output }}` through `escape`. Values are never read as templates."""
    values = {**values, ESCAPE: escape}
    for name, required in requirements(source).items():
        if required and name not in values:
            raise LastingFault(f"The template needs the input “{name}”, which is missing.")
        if not required and values.get(name, "") == "":
            values[name] = None  # A form sends "" for an empty field.
    try:
        return parse(source).render(values)
    except ResourceLimitError:
        raise LastingFault("The template loops too often or gives too much text for these inputs.") from None
    except (LiquidError, ArithmeticError, TypeError, ValueError) as error:
        cause = error.message if isinstance(error, LiquidError) else error
        raise LastingFault(f"The template could not be filled in: {cause}.") from None


def fill(structure: Any, values: Mapping[str, Any]) -> Any:
    """JSON whose strings are templates, filled in. A string that is one `{{ value }}` keeps that value's type."""
    if isinstance(structure, dict):
        return {key: fill(each, values) for key, each in structure.items()}
    if isinstance(structure, list | tuple):
        return [fill(each, values) for each in structure]
    if not isinstance(structure, str):
        return structure
    outputs: list[Any] = []
    text = render(structure, {**values, OUTPUTS: outputs})
    if not _ONE_OUTPUT.fullmatch(structure) or isinstance(outputs[0], str):
        return text
    return None if outputs[0] is None else json.loads(text)


def checked_structure(structure: Any) -> Any:
    """The structure itself, or a `ValueError` that says where one of its strings is wrong."""
    if isinstance(structure, dict | list):
        for each in structure.values() if isinstance(structure, dict) else structure:
            checked_structure(each)
    return checked(structure) if isinstance(structure, str) else structure


def variables(source: str) -> list[str]:
    """The names that a template reads, in order of appearance. A mistake in it raises `ValueError`."""
    return list(requirements(source))


def requirements(*sources: str) -> dict[str, bool]:
    """Each variable, and whether it is required: it is not when every use has a `default` or an `if` round it."""
    found: dict[str, bool] = {}
    for source in sources:
        for name, required in _uses(source):
            found[name] = found.get(name, False) or required
    return found


def is_template(source: str) -> bool:
    return "{{" in source or "{%" in source


def literal(text: str) -> str:
    """A template that gives exactly this text."""
    return text.replace("{", "{{ '{' }}")


def checked(source: str) -> str:
    """The source itself, or a `ValueError` that says where it is wrong."""
    parse(source)
    return source


Template = Annotated[str, AfterValidator(checked)]


def holds(condition: str, values: Mapping[str, Any]) -> bool:
    """Whether a condition such as `amount > 100` is true; an empty one is. `LastingFault` when nobody could tell."""
    return not condition or bool(render(_as_template(condition), {**values, STRICT: True}))


def paths_in(condition: str) -> list[list[Any]]:
    """The steps of each value that a condition reads, such as `["fields", "refund"]`."""
    found = parse(_as_template(condition)).analyze(include_partials=False).globals if condition else {}
    return [list(variable.segments) for uses in found.values() for variable in uses]


def checked_condition(condition: str) -> str:
    if is_template(condition) or "%}" in condition:
        raise ValueError("Write the condition alone, without braces, as in: amount > 100")
    try:
        paths_in(condition := condition.strip())
    except ValueError:
        raise ValueError("This is no condition. Write, for example: amount > 100 and status == 'open'") from None
    return condition


Condition = Annotated[str, Field(max_length=2000), AfterValidator(checked_condition)]


def _as_template(condition: str) -> str:
    return f"{{% if {condition} %}}yes{{% endif %}}"


@lru_cache(maxsize=512)
def _uses(source: str) -> tuple[tuple[str, bool], ...]:
    template = parse(source)
    outside = template.analyze(include_partials=False).globals
    return tuple(use for use in _walk(template.nodes, RenderContext(template), set()) if use[0] in outside)


def _walk(nodes: Iterable[Node], context: RenderContext, guarded: set[str]) -> Iterator[tuple[str, bool]]:
    for node in nodes:
        uses = [use for expression in node.expressions() for use in _names(expression)]
        is_condition = isinstance(node, IfNode | UnlessNode | ConditionalBlockNode)
        inside = guarded | {name for name, _ in uses} if is_condition else guarded
        yield from ((name, required and name not in inside) for name, required in uses)
        yield from _walk(node.children(context, include_partials=False), context, inside)


def _names(expression: Expression, required: bool = True) -> Iterator[tuple[str, bool]]:
    if isinstance(expression, Path):
        yield str(expression.path[0]), required
    defaulted = None
    if isinstance(expression, FilteredExpression) and "default" in (each.name for each in expression.filters or ()):
        defaulted = expression.left
    for child in expression.children():
        yield from _names(child, required and child is not defaulted)
