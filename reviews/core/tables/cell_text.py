"""A workbook's cell as the text that was typed into it."""

import re
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from functools import lru_cache
from typing import Any

import regex
from openpyxl.utils.escape import unescape

_DECORATION = re.compile(r'"[^"]*"|\[[^\]]*\]|[_*\\].')
_DIGIT_MASK = re.compile(r"0+(\\?[- ]0+)*")
_LITERAL = re.compile(r'"([^"]*)"|\[\$([^\]-]*)[^\]]*\]|\\(.)|\[[^\]]*\]|[_*].')
_AMOUNT = regex.compile(r"(?<before>[^#0?]*)[#0?](?:.*[#0?])?(?<after>[^#0?]*)")
_CURRENCY = regex.compile(r"\s?(?:[A-Z]{0,3}\p{Sc}|[A-Z]{3}|R|kr\.?|Fr\.|zł|Kč|Ft|lei|元|円)\s?")


def text_of_cell(cell: Any) -> str:
    value = cell.value
    match value:
        case None:
            return ""
        case str():
            return _unescaped(value) if "_x" in value else value
        case bool():
            return str(value).upper()
        case int() | float():
            return _number(value, cell.number_format or "")
        case datetime() if value.time() == time() and "h" not in cell.number_format.lower():
            return value.date().isoformat()
        case datetime():
            return value.isoformat(" ", _precision(value, cell.number_format))
        case time():
            return value.isoformat(_precision(value, cell.number_format))
        case date():
            return value.isoformat()
        case timedelta():
            minutes, seconds = divmod(round(abs(value.total_seconds())), 60)
            return f"{'-' * (value.days < 0)}{minutes // 60}:{minutes % 60:02}:{seconds:02}"
    return str(value)


def with_currency(number: str, style: str) -> str:
    before, after = _currency(style)
    sign = "-" if number.startswith("-") else ""
    return f"{sign}{before}{number.removeprefix('-')}{after}"


@lru_cache(maxsize=256)
def _currency(style: str) -> tuple[str, str]:
    """The currency that a number format puts before the digits, and after them."""
    shown = _LITERAL.sub(lambda found: "".join(filter(None, found.groups())), style).split(";")[0]
    amount = _AMOUNT.fullmatch(shown)
    if not amount:
        return "", ""
    before, after = amount["before"].lstrip(" (+-"), amount["after"].rstrip(" )")
    return before if _CURRENCY.fullmatch(before) else "", after if _CURRENCY.fullmatch(after) else ""


def _unescaped(text: str) -> str:
    """An emoji is escaped as two halves. A half on its own becomes U+FFFD."""
    return unescape(text).encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def _precision(value: datetime | time, style: str) -> str:
    return "seconds" if value.second or "s" in style.lower() else "minutes"


def _number(value: float, style: str) -> str:
    """Zeros and a percent sign that the cell's format shows are kept. No digit is rounded away."""
    # A spreadsheet keeps 15 digits; any after those are the noise of binary fractions.
    number = Decimal(value if isinstance(value, int) else f"{value:.15g}")
    if _DIGIT_MASK.fullmatch(style) and number >= 0 and number == int(number):
        digits = list(str(int(number)).zfill(style.count("0")))
        shown = [digits.pop() if mark == "0" else mark for mark in reversed(style.replace("\\", ""))]
        return "".join([*digits, *reversed(shown)])
    style = _DECORATION.sub("", style).split(";")[0]
    percent = "%" if "%" in style else ""
    whole, _, fraction = f"{number.scaleb(2) if percent else number:f}".partition(".")
    places = 0 if "E" in style.upper() else style.partition(".")[2].count("0")
    fraction = fraction.rstrip("0").ljust(places, "0")
    return f"{whole}.{fraction}{percent}" if fraction else f"{whole}{percent}"
