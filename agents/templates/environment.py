"""Liquid as it is set up here: strict about unknown names, with limits on loops and output."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import lru_cache
from io import StringIO
from typing import Any, TextIO

from liquid import BoundTemplate, Environment, FalsyStrictUndefined, RenderContext
from liquid.ast import Node
from liquid.builtin.expressions import Path
from liquid.builtin.output import Output, OutputNode
from liquid.exceptions import LiquidError, ResourceLimitError
from liquid.expression import Expression
from liquid.output import LimitedStringIO
from liquid.token import TOKEN_EXPRESSION, Token

from ..faults import LastingFault
from . import conditions, filters
from .mistakes import explain, mistake
from .values import Unreadable, as_text

MAX_LOOPS = 10_000
MAX_BYTES = 4_000_000
ESCAPE = "\0escape"
"""The global that holds the function through which each output passes. No template can name it."""
OUTPUTS = "\0outputs"
"""The global, if any, that collects each output's value."""
_LOOP_WORD = re.compile(r"^(\w+\s+in\s+)?(limit|offset|cols|reversed|required|continue)(?![\w-])")


@lru_cache(maxsize=512)
def parse(source: str) -> BoundTemplate:
    """A mistake raises a `ValueError` that says where it is."""
    try:
        template = _ENVIRONMENT.from_string(source)
    except LiquidError as error:
        raise explain(source, error) from None
    for name, spans in template.analyze(include_partials=False).filters.items():
        if name not in _ENVIRONMENT.filters:
            raise mistake(source, spans[0].index, f"there is no filter “{name}”")
    nodes = list(_descendants(template.nodes, RenderContext(template)))
    printed = {path for node in nodes if isinstance(node, OutputNode) for path in _paths(node.expression)}
    for node in nodes:
        conditions.adopt(node, printed)
    return template


def _descendants(nodes: Iterable[Node], context: RenderContext) -> Iterator[Node]:
    for node in nodes:
        yield node
        yield from _descendants(node.children(context, include_partials=False), context)


def _paths(expression: Expression) -> Iterator[str]:
    if isinstance(expression, Path):
        yield str(expression)
    for child in expression.children():
        yield from _paths(child)


class _JsonOutputNode(OutputNode):
    def render_to_output(self, context: RenderContext, buffer: TextIO) -> int:
        escape: Any = context.globals[ESCAPE]
        outputs: Any = context.globals.get(OUTPUTS, [])
        outputs.append(self.expression.evaluate(context))
        return buffer.write(escape(as_text(outputs[-1])))


class _JsonOutput(Output):
    node_class = _JsonOutputNode


class _Context(RenderContext):
    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self.read: dict[str, object] = {}
        """Each variable's value, the latest last, so that an error can name the one at fault."""

    def get(self, path: list[object], **options: Any) -> object:
        name = ".".join(map(str, path))
        self.read.pop(name, None)
        self.read[name] = super().get(path, **options)
        return self.read[name]

    def get_buffer(self, buf: TextIO | None = None) -> StringIO:
        """Liquid's own turns each carriage return into a line feed, and so would change an approved text."""
        used = buf.size if isinstance(buf, LimitedStringIO) else 0
        return LimitedStringIO(limit=MAX_BYTES - used, newline="")

    def get_item(self, obj: Any, key: Any) -> Any:
        # For an object that lacks the key, Liquid would make up a `size` and a `first`.
        return obj[key] if isinstance(obj, Mapping) else super().get_item(obj, key)

    def filter(self, name: str, token: Token | None) -> Callable[..., object]:
        function = super().filter(name, token)

        def call(*arguments: Any, **options: Any) -> object:
            # Liquid's own limits do not look inside a chain of filters.
            if any(type(argument) is range and len(argument) > MAX_LOOPS for argument in arguments):
                raise ResourceLimitError("range too long", token=None)
            try:
                result: Any = function(*arguments, **options)
            except Unreadable as error:
                raise LastingFault(error.about(self._name_of(error.value))) from None
            if type(result) in (str, list) and len(result) > MAX_BYTES:
                raise ResourceLimitError("result too long", token=None)
            return result

        return call

    def _name_of(self, value: object) -> str:
        """The variable that holds it. A value that a filter made comes from the latest one."""
        names = list(reversed(self.read)) or [as_text(value)]
        return next((name for name in names if self.read.get(name) is value), names[0])


class _Template(BoundTemplate):
    context_class = _Context

    def render(self, *arguments: Any, **values: Any) -> str:
        context = _Context(self, globals=self.make_globals(dict(*arguments, **values)))
        self.render_with_context(context, buffer := context.get_buffer())
        return buffer.getvalue()


class _Environment(Environment):
    template_class = _Template
    loop_iteration_limit = MAX_LOOPS
    local_namespace_limit = MAX_BYTES
    output_stream_limit = MAX_BYTES
    suppress_blank_control_flow_blocks = False

    def __init__(self) -> None:
        super().__init__(undefined=FalsyStrictUndefined)
        self.add_tag(_JsonOutput)
        self.filters.update(filters.replacements(self.filters))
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
