"""The ways in which a spreadsheet spells one date or number, which depend on the format that it is saved in."""

import calendar
import re
from functools import lru_cache
from typing import NamedTuple

_MONTHS = {name.lower(): index % 13 for index, name in enumerate([*calendar.month_abbr, *calendar.month_name])}
_DATE = re.compile(
    r"(\d{1,4}|[a-z]{3,9})[./ -](\d{1,2}|[a-z]{3,9}),?[./ -](\d{1,4})"
    r"(?:,?[ t](\d{1,2}):(\d\d)(:\d\d)? ?([ap]m)?)?",
    re.IGNORECASE | re.ASCII,
)
_GROUPED = re.compile(
    r"(?P<before>\D{0,4})(?P<whole>\d{1,3}(?P<mark>[,. '\xa0\u202f])\d{3}(?:(?P=mark)\d{3})*|\d+)"
    r"(?:[.,](?P<fraction>\d{1,2}))?(?P<after>\D{0,4})"
)
LONGEST = 32


class Spellings(NamedTuple):
    own: str
    """The same for spellings that surely mean the same."""
    month_first: str
    """How the other format may have spelt it, where dates put the month first."""
    day_first: str


def spellings(text: str) -> Spellings:
    """`3/5/2026` may be either of two days. It matches both of them, and never `5/3/2026`."""
    return _short(text) if len(text) <= LONGEST else Spellings(text, text, text)


@lru_cache(maxsize=4096)
def _short(text: str) -> Spellings:
    date = _DATE.fullmatch(text)
    found = _of_date(date) if date else None
    if found:
        return found
    number = _GROUPED.fullmatch(text)
    if number and not (number["mark"] in (",", ".") and number["whole"].startswith("0")):
        whole = number["whole"].replace(number["mark"] or " ", "")
        fraction = f".{number['fraction']}" if number["fraction"] else ""
        plain = f"{number['before'].strip()}{whole}{fraction}{number['after'].strip()}"
        # Alone, the mark in 1.200 may be a decimal point.
        is_sure = number["mark"] not in (",", ".") or fraction or number["whole"].count(number["mark"]) > 1
        return Spellings(plain if is_sure else text, plain, plain)
    return Spellings(text, text, text)


def _of_date(date: re.Match[str]) -> Spellings | None:
    first, second, third = (part.lower() for part in date.group(1, 2, 3))
    time = _time(*date.group(4, 5, 6, 7))
    if first in _MONTHS and second.isdigit():
        year, month, day = int(third), _MONTHS[first], int(second)
    elif second in _MONTHS and first.isdigit():
        year, month, day = int(third), _MONTHS[second], int(first)
    elif not (first + second).isdigit():
        return None
    elif len(first) == 4:
        year, month, day = int(first), int(second), int(third)
    else:
        one, two, year = int(first), int(second), int(third) % 100
        return Spellings(f"{one}/{two}/{year}{time}", f"{year}-{one}-{two}{time}", f"{year}-{two}-{one}{time}")
    year %= 100
    return Spellings(f"{year}-{month}-{day}{time}", f"{month}/{day}/{year}{time}", f"{day}/{month}/{year}{time}")


def _time(hours: str | None, minutes: str, seconds: str | None, half: str | None) -> str:
    if hours is None:
        return ""
    hour = int(hours) % 12 + 12 * (half.lower() == "pm") if half else int(hours)
    time = f" {hour}:{minutes}{'' if seconds in (None, ':00') else seconds}"
    return "" if time == " 0:00" else time
