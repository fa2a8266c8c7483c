"""What a value means in a template, a condition or a mapping.

Forms and spreadsheets give every value as text, so text counts as the number, flag or date that it spells. Where Liquid
would guess, these rules raise `Unreadable`.
"""

import json
import math
from datetime import date, datetime
from typing import Any

import regex
from dateutil import parser

from ..facts.numbers import NUMBER, read_number, readings

# As spreadsheets write them in English, German, French, Spanish and Italian.
_BOOLEANS = {
    **dict.fromkeys(("true", "wahr", "vrai", "verdadero", "vero"), True),
    **dict.fromkeys(("false", "falsch", "faux", "falso"), False),
}
_ANSWERS = {**dict.fromkeys(("yes", "y", "on", "1"), True), **dict.fromkeys(("no", "n", "off", "0", "0.0"), False)}

_LONGEST = 100
_CURRENCY = r"(?:[A-Z]{0,2}\p{Sc}|USD|EUR|GBP|JPY|CNY|CHF|CAD|AUD|INR)"
_AMOUNT = regex.compile(
    rf"(?<sign>[-−+])?(?:{_CURRENCY}\s?)?(?(sign)|(?<sign>[-−])?)(?<digits>{NUMBER})(?:\s?{_CURRENCY})?"
)
_SCIENTIFIC = regex.compile(r"[-+]?\d+(?:\.\d+)?[eE][-+]?\d{1,2}")
_NUMERIC_DATE = regex.compile(r"(?:\d{4}([-/.])\d\d?\1\d\d?|\d\d?([-/.])\d\d?\2\d{4})(?![\d.])")
# What a date leaves out is taken from each of these in turn, so a result that depends on it differs.
_FILLERS = (datetime.fromisoformat("2000-01-01"), datetime.fromisoformat("2004-03-03"))


class Unreadable(Exception):
    def __init__(self, value: Any, problem: str) -> None:
        self.value, self.problem = value, problem

    def about(self, name: str) -> str:
        shown = "empty" if is_empty(self.value) else f"“{as_text(self.value)[:50]}”"
        return f"The input “{name}” is {shown}, {self.problem}."


def as_text(value: Any) -> str:
    """A string as it is, nothing as nothing, and any other value as JSON."""
    if isinstance(value, str):
        return value
    return "" if value is None else as_json(value)


def as_json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, default=str)


def is_empty(value: Any) -> bool:
    if isinstance(value, str):
        return not value.strip()
    return value is None or (isinstance(value, list | tuple | dict) and not value)


def is_present(value: Any) -> bool:
    """Whether there is something to show. "No" and 0 are something."""
    return not is_empty(value) and _BOOLEANS.get(_word(value), True)


def is_true(value: Any) -> bool:
    return is_present(value) and _flag(value) is not False


def as_number(value: Any) -> int | float:
    """A number, also from text such as `$1,200.50` or `12,50 €`."""
    if isinstance(value, int | float) and not isinstance(value, bool) and math.isfinite(value):
        return value
    text = str(value).strip()
    if len(text) <= _LONGEST and _SCIENTIFIC.fullmatch(text):
        return float(text)
    amount = _AMOUNT.fullmatch(text.replace(" ", "\u00a0")) if len(text) <= _LONGEST else None
    if not amount:
        raise Unreadable(value, "but a number is needed")
    digits = amount["digits"]
    if ("€" in text or "EUR" in text) and len(readings(digits)) > 1:
        raise Unreadable(value, "which can be read in two ways. Write it with two decimals or no separator")
    number = -read_number(digits) if amount["sign"] in ("-", "−") else read_number(digits)
    return int(number) if number.as_tuple().exponent == 0 else float(number)


def format_date(value: Any, pattern: str) -> str:
    """Text that is no date at all, such as "soon", stays as it is."""
    results = {moment.strftime(pattern) for moment in _moments(value)}
    if len(results) > 1:
        raise Unreadable(value, "which leaves the day, month or year unclear. Write it as YYYY-MM-DD")
    return results.pop() if results else as_text(value)


def are_equal(left: Any, right: Any) -> bool:
    """Two texts are compared as text, so that "007" is not "7"."""
    if isinstance(left, bool) or isinstance(right, bool):
        return _flag(left) == _flag(right)
    if isinstance(left, int | float) or isinstance(right, int | float):
        return _is_number(left) and _is_number(right) and as_number(left) == as_number(right)
    # `render` turns an optional input that is "" into None, and `note == ""` must still hold for it.
    return bool(left == right) or (left in (None, "") and right in (None, ""))


def comparable(values: list[Any]) -> list[Any]:
    """The values in a form that orders them rightly: all as dates, all as numbers, or all as text."""
    if any(isinstance(each, date) or _NUMERIC_DATE.match(_word(each)) for each in values):
        return [_sortable_date(each) for each in values]
    if all(isinstance(each, str) for each in values) and not all(map(_is_number, values)):
        return values
    return [as_number(each) for each in values]


def _word(value: Any) -> str:
    return str(value).strip().lower() if isinstance(value, str | int | float) else ""


def _flag(value: Any) -> bool | None:
    word = _word(value)
    return _BOOLEANS.get(word, _ANSWERS.get(word))


def _is_number(value: Any) -> bool:
    try:
        as_number(value)
    except Unreadable:
        return False
    return True


def _sortable_date(value: Any) -> float:
    if not _moments(value):
        raise Unreadable(value, "but a date is needed")
    return datetime.fromisoformat(format_date(value, "%Y-%m-%dT%H:%M:%S%z")).timestamp()


def _moments(value: Any) -> list[datetime]:
    """Every moment that a value may stand for."""
    text = str(value).strip()
    if text in ("now", "today"):
        return [datetime.now().astimezone()]
    if regex.fullmatch(r"\d{9,10}(\.\d+)?|\d{13}", text):
        is_milliseconds = text.isdecimal() and len(text) == 13
        return [datetime.fromtimestamp(float(text) / (1000 if is_milliseconds else 1)).astimezone()]
    is_compact = regex.fullmatch(r"(19|20)\d{6}(\d{4}|\d{6})?", text)
    if regex.fullmatch(r"\d+(\.\d+)?", text) and not is_compact:
        raise Unreadable(value, "but a date is needed. Write it as YYYY-MM-DD")
    if len(text) > _LONGEST:
        return []
    orders = (False,) if regex.match(r"\d{4}", text) else (False, True)
    try:
        return [parser.parse(text, dayfirst=order, default=filler) for order in orders for filler in _FILLERS]
    except (ValueError, OverflowError):
        return []
