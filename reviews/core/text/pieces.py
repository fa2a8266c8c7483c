"""Text cut into pieces, so that a quoted passage can be highlighted across any formatting."""

from collections.abc import Iterator, Sequence
from html import escape
from typing import NamedTuple

from django.utils.safestring import SafeString, mark_safe

from agents.passages import Span, occurrences

from .unseen import reveal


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


def _locate(quotes: Sequence[str], text: str) -> list[Span]:
    """A spelling that the text has exactly goes first."""
    found = (occurrences(quote, text) for quote in sorted(quotes, key=lambda quote: quote.strip() not in text))
    return next(filter(None, found), [])
