"""Telling a browser and the server about the same passage, although one has it formatted and the other as source.

Both reduce their text to a skeleton without spaces and punctuation, and count the quote's occurrences in it. A place
is "2/3" for the third of three. Where the totals differ the texts differ, and the passage has no certain place.
`static/js/review/places.js` is the other half.
"""

import re
from collections.abc import Mapping
from typing import TypedDict

import regex

from agents.passages import Region, Span

MOST_OCCURRENCES = 1000

_SKIPPED = r"\s\p{C}!-/:-@\[-`{-~↵"
_KEPT = regex.compile(rf"[^{_SKIPPED}]+")
_LIST_NUMBER = re.compile(r"^[ \t>]*\d{1,9}[.)](?=\s)", re.MULTILINE)


class Place(TypedDict):
    quote: str
    place: str


class Anchor(TypedDict):
    field: str
    spellings: list[Place] | None
    """None for all of the field."""


def anchor(region: Region, parts: Mapping[str, str]) -> Anchor:
    return Anchor(field=region.field, spellings=describe(region.span, parts[region.field]))


def whole_field(name: str) -> Anchor:
    return Anchor(field=name, spellings=None)


def find(quote: str, place: str, text: str) -> Span | None:
    """Where the text has what was selected. With no `place`, it must be there only once."""
    for source in _spellings(text):
        starts = _starts(_skeleton(quote), _skeleton(source))
        nth, _, total = (place or "0/1").partition("/")
        if total == str(len(starts)) and nth in map(str, range(len(starts))):
            first = starts[int(nth)]
            span = Span(_offset(source, first), _offset(source, first + len(_skeleton(quote)) - 1) + 1)
            return _with_punctuation(span, quote, text)
    is_signs_alone = quote.strip() and not _skeleton(quote) and text.count(quote) == 1
    return Span(text.index(quote), text.index(quote) + len(quote)) if is_signs_alone else None


def describe(span: Span, text: str) -> list[Place]:
    """The passage in each spelling that a browser may have of it."""
    found = []
    for source in _spellings(text):
        quote, first = _skeleton(span.of(source)), len(_skeleton(source[: span.start]))
        starts = _starts(quote, _skeleton(source))
        if first in starts:
            found.append(Place(quote=quote, place=f"{starts.index(first)}/{len(starts)}"))
    return found


def place_of(span: Span, text: str) -> str:
    """What `find` needs to come back to this passage."""
    return next((each["place"] for each in describe(span, text)), "")


def _spellings(text: str) -> list[str]:
    """A formatted list draws its numbers, and they are not in its text. Blanking them keeps every offset."""
    return list(dict.fromkeys([text, _LIST_NUMBER.sub(lambda number: " " * len(number[0]), text)]))


def _skeleton(text: str) -> str:
    return "".join(_KEPT.findall(text))


def _starts(quote: str, skeleton: str) -> list[int]:
    starts: list[int] = []
    while quote and len(starts) <= MOST_OCCURRENCES:
        if (start := skeleton.find(quote, starts[-1] + 1 if starts else 0)) < 0:
            return starts
        starts.append(start)
    return []


def _offset(text: str, index: int) -> int:
    """Where the skeleton's character stands in the text."""
    for run in _KEPT.finditer(text):
        if index < len(run[0]):
            return run.start() + index
        index -= len(run[0])
    raise IndexError(index)


def _with_punctuation(span: Span, quote: str, text: str) -> Span:
    """The quote as it was selected, if the text has it so."""
    start = span.start - _offset(quote, 0)
    return Span(start, start + len(quote)) if start >= 0 and text.startswith(quote, start) else span
