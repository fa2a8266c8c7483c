"""One entry of the configuration as its spec, or its mistakes in plain words."""

from collections.abc import Callable
from typing import Any, TypeVar

from pydantic import ValidationError

from reviews.core import limits
from reviews.core.errors import Invalid, Problem, problem_from

S = TypeVar("S")

_MESSAGES = {
    "int_parsing": "Give a whole number, in digits alone.",
    **dict.fromkeys(("float_parsing", "decimal_parsing"), "Give a number, such as 0.5."),
    **dict.fromkeys(("tuple_type", "list_type"), "Expected a list."),
    **dict.fromkeys(("dict_type", "model_type", "model_attributes_type"), "Expected keys and values here."),
    **dict.fromkeys(("int_type", "int_from_float"), "This must be a whole number."),
    **dict.fromkeys(("float_type", "decimal_type", "finite_number"), "This must be a number."),
    **dict.fromkeys(("bool_type", "bool_parsing"), "This must be true or false."),
    **dict.fromkeys(("literal_error", "enum"), "This must be {expected}."),
    "string_type": "This must be text.",
    "greater_than": "This must be greater than {gt}.",
    "greater_than_equal": "This must be greater than or equal to {ge}.",
    "less_than": "This must be less than {lt}.",
    "less_than_equal": "This must be less than or equal to {le}.",
    "string_too_short": "This must have at least {min_length} character{s}.",
    "string_too_long": "This must have at most {max_length} character{s}.",
    "too_short": "This must have at least {min_length} item{s}.",
    "too_long": "This must have at most {max_length} item{s}.",
    "decimal_max_digits": "This must have no more than {max_digits} digits in total.",
    "decimal_max_places": "This must have no more than {decimal_places} decimal places.",
    "decimal_whole_digits": "This must have no more than {whole_digits} digits before the decimal point.",
}
"""By pydantic's type of error, and filled from the error's context."""
_PATTERNS = {
    "[A-Za-z0-9][A-Za-z0-9_-]": "Use only letters, digits, - and _, and start with a letter or a digit.",
    "[A-Za-z][A-Za-z0-9_-]": "Use only letters, digits, - and _, and start with a letter.",
    "@": "Give an email address.",
    r"\S": "This must not be empty.",
}


def parse(parser: Callable[[Any], S], data: Any, *, limit: int = limits.TEXT) -> S:
    limits.check(data, field="", limit=limit)
    if not isinstance(data, dict):
        raise Invalid("Expected keys and values here.")
    try:
        return parser(data)
    except ValidationError as error:
        raise Invalid.of([_in_plain_words(detail) for detail in error.errors()]) from None


def _in_plain_words(detail: Any) -> Problem:
    problem = problem_from(detail)
    if detail["input"] is None and detail["type"].endswith("_type"):
        return problem._replace(message="This has no value. Give one, or leave the key out.")
    if detail["type"] == "string_pattern_mismatch":
        pattern = detail["ctx"]["pattern"]
        return problem._replace(message=next((say for part, say in _PATTERNS.items() if part in pattern), problem[1]))
    if detail["type"] not in _MESSAGES:
        return problem
    # pydantic gives the bounds of a float as floats, even when they are whole.
    context = {key: _whole_as_int(value) for key, value in detail.get("ctx", {}).items()}
    length = context.get("min_length", context.get("max_length"))
    return problem._replace(message=_MESSAGES[detail["type"]].format(**context, s="" if length == 1 else "s"))


def _whole_as_int(value: Any) -> Any:
    return int(value) if isinstance(value, float) and value.is_integer() else value
