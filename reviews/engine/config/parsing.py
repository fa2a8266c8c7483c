"""One entry of the configuration as its spec, or its mistakes in plain words."""

import re
from collections.abc import Callable
from typing import Any, TypeVar

from pydantic import ValidationError

from reviews.core import limits
from reviews.core.errors import Invalid, Problem, problem_from

S = TypeVar("S")

_OPENING = re.compile("^(Input|String|Tuple|Decimal input) should")
_MESSAGES = {
    "int_parsing": "Give a whole number, in digits alone.",
    **dict.fromkeys(("float_parsing", "decimal_parsing"), "Give a number, such as 0.5."),
    "tuple_type": "Expected a list.",
}
_PATTERNS = {
    "[A-Za-z0-9][A-Za-z0-9_-]": "Use only letters, digits, - and _, and start with a letter or a digit.",
    "[A-Za-z][A-Za-z0-9_-]": "Use only letters, digits, - and _, and start with a letter.",
    "@": "Give an email address.",
    r"\S": "This must not be empty.",
}


def parse(parser: Callable[[Any], S], data: Any) -> S:
    limits.check(data, field="")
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
    return problem._replace(message=_MESSAGES.get(detail["type"]) or _OPENING.sub("This must", problem.message))
