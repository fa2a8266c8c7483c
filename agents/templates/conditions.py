"""Liquid's conditions, evaluated by the rules in `values`. Liquid has no setting for what they mean."""

import operator
from collections.abc import Container
from typing import Any

from liquid import RenderContext, is_undefined
from liquid.ast import ConditionalBlockNode, Node
from liquid.builtin.expressions import BooleanExpression, logical
from liquid.builtin.tags.case_tag import CaseNode, MultiExpressionBlockNode
from liquid.builtin.tags.if_tag import IfNode
from liquid.builtin.tags.unless_tag import UnlessNode
from liquid.expression import Expression

from ..faults import LastingFault
from .values import Unreadable, are_equal, as_text, comparable, is_empty, is_present, is_true

STRICT = "\0strict"
"""A global that no template can name. With it, asking whether an empty value is greater or less is an error."""
_ORDERS = {
    logical.LtExpression: operator.lt,
    logical.LeExpression: operator.le,
    logical.GtExpression: operator.gt,
    logical.GeExpression: operator.ge,
}


def adopt(node: Node, printed: Container[str]) -> None:
    """Put our conditions in place of a node's own. `printed` holds the variables that the template shows."""
    if isinstance(node, IfNode | UnlessNode):
        node.condition = _Condition(node.condition, printed)
    elif isinstance(node, ConditionalBlockNode):
        node.expression = _Condition(node.expression, printed)
    elif isinstance(node, CaseNode):
        for block in node.blocks:
            if isinstance(block, MultiExpressionBlockNode):
                block.expression = _When(node.expression, block.expression.children())  # type: ignore[assignment]


class _Condition(Expression):
    def __init__(self, parsed: Expression, printed: Container[str]) -> None:
        super().__init__(parsed.token)
        self.parsed, self.printed = parsed, printed

    def children(self) -> list[Expression]:
        return [self.parsed]

    def evaluate(self, context: RenderContext) -> bool:
        return self._holds(self.parsed, context)

    def _holds(self, test: Expression, context: RenderContext) -> bool:
        parts = list(test.children())
        match test:
            case BooleanExpression() | logical.LogicalAndExpression():
                return all(self._holds(part, context) for part in parts)
            case logical.LogicalOrExpression():
                return any(self._holds(part, context) for part in parts)
            case logical.EqExpression():
                return are_equal(*_values(parts, context))
            case logical.NeExpression():
                return not are_equal(*_values(parts, context))
            case logical.ContainsExpression():
                return _contains(*_values(parts, context))
            case _ if type(test) in _ORDERS:
                return _is_in_order(test, context)
        (value,) = _values([test], context)
        # `{% if answer %}They said {{ answer }}{% endif %}` asks whether there is an answer, and "No" is one.
        return is_present(value) if str(test) in self.printed else is_true(value)


class _When(Expression):
    def __init__(self, subject: Expression, options: list[Expression]) -> None:
        super().__init__(subject.token)
        self.subject, self.options = subject, options

    def children(self) -> list[Expression]:
        return self.options

    def evaluate(self, context: RenderContext) -> list[bool]:
        subject, *options = _values([self.subject, *self.options], context)
        return [any(are_equal(subject, option) for option in options)]


def _values(expressions: list[Expression], context: RenderContext) -> list[Any]:
    values = (expression.evaluate(context) for expression in expressions)
    return [None if is_undefined(value) else value for value in values]


def _contains(whole: Any, part: Any) -> bool:
    if whole is None or part is None:
        return False
    if isinstance(whole, list | tuple | dict | range):
        return any(are_equal(each, part) for each in whole)
    return as_text(part) in as_text(whole)


def _is_in_order(test: Expression, context: RenderContext) -> bool:
    sides = list(test.children())
    values = _values(sides, context)
    if empty := [side for side, value in zip(sides, values, strict=True) if is_empty(value)]:
        if context.globals.get(STRICT):
            raise LastingFault(f"“{empty[0]}” has no value.")
        return False
    try:
        return bool(_ORDERS[type(test)](*comparable(values)))
    except Unreadable as error:
        side = sides[0] if error.value is values[0] else sides[1]
        raise LastingFault(error.about(str(side))) from None
