"""Text cut into pieces, so that a quoted passage can be highlighted across any formatting."""

from collections.abc import Iterator, Sequence
from html import escape
from typing import NamedTuple

from django.utils.safestring import SafeString, mark_safe

from agents.words import find_phrase

from .unseen import reveal

MOST_OCCURRENCES = 20


class Piece(NamedTuple):
    text: str = ""
    css: str = ""
    html: str = ""
    """Our own markup. It is written in place of `text`, which then serves only for finding quotes."""


class Highlight(NamedTuple):
    quotes: Sequence[str]
    """Spellings of the passage; the first that occurs is used."""
    key: str
    tone: str


def plain(pieces: Sequence[Piece]) -> str:
    return "".join(piece.text for piece in pieces)


def paint(pieces: Sequence[Piece], highlights: Sequence[Highlight] = ()) -> SafeString:
    text = plain(pieces)
    spans = [(start, end, each) for each in highlights for start, end in _locate(each.quotes, text)]
    out, offset = [], 0
    for piece in pieces:
        stop = offset + len(piece.text)
        html = piece.html or "".join(_marked(text, offset, stop, spans))
        out.append(f'<span class="{piece.css}">{html}</span>' if piece.css else html)
        offset = stop
    return mark_safe("".join(out))


def _marked(text: str, start: int, stop: int, spans: list[tuple[int, int, Highlight]]) -> Iterator[str]:
    inside = [span for span in spans if span[0] < stop and span[1] > start]
    for cut in sorted({stop, *(edge for span in inside for edge in span[:2] if start < edge < stop)}):
        html = reveal(text[start:cut])
        if over := [each for first, last, each in inside if first <= start < last]:
            tone = "fail" if any(each.tone == "fail" for each in over) else "warn"
            yield f'<mark class="{tone}" data-findings="{escape(" ".join(each.key for each in over))}">{html}</mark>'
        else:
            yield html
        start = cut


def _locate(quotes: Sequence[str], text: str) -> list[tuple[int, int]]:
    quotes = [quote.strip() for quote in quotes if quote.strip()]
    for quote in quotes:
        if spans := _occurrences(quote, text):
            return spans
    for quote in quotes:
        if len(quote) <= 1000 and (spellings := find_phrase(quote, text, whole_words=False)):
            return _occurrences(spellings[0], text)
    return []


def _occurrences(quote: str, text: str) -> list[tuple[int, int]]:
    """Where the quote stands as whole words, or failing that, inside words."""
    whole: list[tuple[int, int]] = []
    partial: list[tuple[int, int]] = []
    end = 0
    while len(whole) < MOST_OCCURRENCES and (start := text.find(quote, end)) >= 0:
        end = start + len(quote)
        touches = text[start - 1 : start].isalnum() or text[end : end + 1].isalnum()
        (partial if touches else whole).append((start, end))
    return whole or partial[:MOST_OCCURRENCES]
