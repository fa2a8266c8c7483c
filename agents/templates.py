"""Prompt templates: Liquid, strict about unknown names, with limits on loops and output."""

import json
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import lru_cache, wraps
from typing import Annotated, Any, TextIO

from liquid import BoundTemplate, Environment, FalsyStrictUndefined, RenderContext
from liquid.ast import ConditionalBlockNode, Node
from liquid.builtin.expressions import FilteredExpression, Path
from liquid.builtin.output import Output, OutputNode
from liquid.builtin.tags.if_tag import IfNode
from liquid.builtin.tags.unless_tag import UnlessNode
from liquid.exceptions import LiquidError, ResourceLimitError
from liquid.expression import Expression
from liquid.token import TOKEN_EXPRESSION, Token
from pydantic import AfterValidator

from .faults import LastingFault

MAX_LOOPS = 10_000
MAX_BYTES = 4_000_000
_ESCAPE = "\0escape"
_LOOP_WORD = re.compile(r"^(\w+\s+in\s+)?(limit|offset|cols|reversed|required|continue)(?![\w-])")


def as_text(value: Any) -> str:
    """A string as it is, nothing as nothing, and any other value as JSON."""
    if isinstance(value, str):
        return value
    return "" if value is None else _json(value)


def render(source: str, values: Mapping[str, Any], *, escape: Callable[[str], str] = str) -> str:
    """Fill a template in, passing each `{{ output }}` through `escape`. Values are never read as templates."""
    values = {**values, _ESCAPE: escape}
    for name, required in requirements(source).items():
        if required and name not in values:
            raise LastingFault(f"The template needs the input “{name}”, which is missing.")
        if not required and values.get(name, "") == "":
            values[name] = None  # A form sends "" for an empty field, and Liquid takes "" for true.
    try:
        return _parse(source).render(values)
    except ResourceLimitError:
        raise LastingFault("The template loops too often or gives too much text for these inputs.") from None
    except (LiquidError, ArithmeticError, TypeError, ValueError) as error:
        cause = error.message if isinstance(error, LiquidError) else error
        raise LastingFault(f"The template could not be filled in: {cause}.") from None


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


def checked(source: str) -> str:
    """The source itself, or a `ValueError` that says where it is wrong."""
    _parse(source)
    return source


Template = Annotated[str, AfterValidator(checked)]


def _json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, default=str)


class _JsonOutputNode(OutputNode):
    def render_to_output(self, context: RenderContext, buffer: TextIO) -> int:
        escape: Any = context.globals[_ESCAPE]
        return buffer.write(escape(as_text(self.expression.evaluate(context))))


class _JsonOutput(Output):
    node_class = _JsonOutputNode


class _Undefined(FalsyStrictUndefined):
    force_liquid_default = True


def _bounded(function: Callable[..., Any]) -> Callable[..., Any]:
    """Liquid's own limits do not look inside a chain of filters."""

    @wraps(function)
    def call(*arguments: Any, **options: Any) -> Any:
        if any(type(argument) is range and len(argument) > MAX_LOOPS for argument in arguments):
            raise ResourceLimitError("range too long", token=None)
        result = function(*arguments, **options)
        if type(result) in (str, list) and len(result) > MAX_BYTES:
            raise ResourceLimitError("result too long", token=None)
        return result

    return call


class _Environment(Environment):
    loop_iteration_limit = MAX_LOOPS
    local_namespace_limit = MAX_BYTES
    output_stream_limit = MAX_BYTES
    suppress_blank_control_flow_blocks = False

    def __init__(self) -> None:
        super().__init__(undefined=_Undefined)
        self.add_tag(_JsonOutput)
        self.add_filter("json", _json)
        self.filters = {name: _bounded(function) for name, function in self.filters.items()}
        del self.tags["include"], self.tags["render"]

    def tokenizer(self) -> Callable[[str], Iterator[Token]]:
        """Liquid reserves words such as `limit` everywhere, but they are natural names for inputs."""
        tokenize = super().tokenizer()

        def quoted(token: Token) -> Token:
            if token.kind != TOKEN_EXPRESSION:
                return token
            return token._replace(value=_LOOP_WORD.sub(r'\1["\2"]', token.value))

        return lambda source: map(quoted, tokenize(source))


_ENVIRONMENT = _Environment()


@lru_cache(maxsize=512)
def _parse(source: str) -> BoundTemplate:
    try:
        template = _ENVIRONMENT.from_string(source)
    except LiquidError as error:
        index = error.token.start_index if error.token else -1
        raise _mistake(source, index if index >= 0 else len(source), str(error.message)) from None
    for name, spans in template.analyze(include_partials=False).filters.items():
        if name not in _ENVIRONMENT.filters:
            raise _mistake(source, spans[0].index, f"there is no filter “{name}”")
    return template


def _mistake(source: str, index: int, message: str) -> ValueError:
    line, column = source.count("\n", 0, index) + 1, index - source.rfind("\n", 0, index)
    return ValueError(f"The template has a mistake at line {line}, column {column}: {message}.")


@lru_cache(maxsize=512)
def _uses(source: str) -> tuple[tuple[str, bool], ...]:
    template = _parse(source)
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
