"""Exact arithmetic on an expression. Nothing is executed, and no result can grow large."""

import ast
import math
import operator
from collections.abc import Callable
from decimal import Decimal
from fractions import Fraction
from typing import Any

MAX_LENGTH = 500
MAX_BITS = 2_000


def _power(base: Fraction, exponent: Fraction) -> Any:
    if _bits(base) * abs(exponent) > MAX_BITS * 10:
        raise OverflowError
    return base**exponent


_OPERATORS: dict[type, Callable[..., Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.Pow: _power,
    ast.USub: operator.neg,
    ast.UAdd: operator.pos,
}


def _round(value: Fraction, places: Fraction = Fraction(0)) -> Fraction:
    """Halves go away from zero, as on an invoice."""
    scale = _power(Fraction(10), places)
    return Fraction(math.floor(abs(value) * scale + Fraction(1, 2)) * (1 if value >= 0 else -1)) / scale


FUNCTIONS: dict[str, Callable[..., Any]] = {
    "abs": abs,
    "ceil": math.ceil,
    "floor": math.floor,
    "max": max,
    "min": min,
    "round": _round,
    "sqrt": math.sqrt,
}


def calculate(expression: str) -> Fraction:
    """The value, or a `ValueError` that says why there is none."""
    if len(expression) > MAX_LENGTH:
        raise ValueError("The expression is too long.")
    source = expression.strip().replace("^", "**").translate(str.maketrans("×÷−", "*/-"))
    try:
        return _value(ast.parse(source, mode="eval").body)
    except ZeroDivisionError:
        raise ValueError("It divides by zero.") from None
    except OverflowError:
        raise ValueError("The result is too large.") from None
    except (SyntaxError, TypeError, ValueError, RecursionError):
        raise ValueError(f"Use only real numbers, + - * / ^ %, brackets and {', '.join(FUNCTIONS)}.") from None


def show(value: Fraction) -> str:
    """In decimals, to ten places at most."""
    if value.denominator == 1:
        return str(value)
    number = Decimal(value.numerator) / value.denominator
    return f"{number:.10f}".rstrip("0").rstrip(".") if abs(number) > Decimal("1e-6") else f"{number:.6e}"


def _value(node: ast.expr) -> Fraction:
    match node:
        case ast.Constant(int() | float() as number):
            result = Fraction(str(number))
        case ast.BinOp(left, op, right) if type(op) in _OPERATORS:
            result = _OPERATORS[type(op)](_value(left), _value(right))
        case ast.UnaryOp(sign, operand) if type(sign) in _OPERATORS:
            result = _OPERATORS[type(sign)](_value(operand))
        case ast.Call(ast.Name(name), arguments, []) if name in FUNCTIONS:
            result = FUNCTIONS[name](*map(_value, arguments))
        case _:
            raise TypeError
    if _bits(result := Fraction(result)) > MAX_BITS * 5:
        raise OverflowError
    return result


def _bits(value: Fraction) -> int:
    return max(value.numerator.bit_length(), value.denominator.bit_length())
