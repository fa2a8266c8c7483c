"""Parts of a text by position: finding a quote, growing it to whole sentences, and replacing nothing else."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from .reading import Format
from .words import find_phrase, sentence_ends

MOST_OCCURRENCES = 20
LONGEST_LOOSE_QUOTE = 1000

SOURCE = ("code", "json")
"""The formats that consist of lines, and not of sentences."""
LIST_MARK = r"(?:[-*+•]|\d{1,3}[.)])[ \t]+"
_LINE = re.compile(r"[^\r\n]+")
_FENCE = re.compile(r" {0,3}(?:```|~~~)")
_STANDS_ALONE = re.compile(rf"[ \t]*(?:{LIST_MARK}|#{{1,6}}[ \t]|\|)")
_PAIRED_MARK = re.compile(r"\*\*|~~|[`\[\]]|(?<=\S)\*|\*(?=\S)|\b_+(?=\S)|(?<=\S)_+\b")
_GAP_AFTER = re.compile(r"\s*\n|[ \t]*")
_WRAPPED_LINE = 50
"""A line this long that is followed by a small letter was broken for width, and ends no sentence."""


class Span(NamedTuple):
    """From `start` up to `end`, in code points."""

    start: int
    end: int

    def of(self, text: str) -> str:
        return text[self.start : self.end]

    def overlaps(self, other: "Span") -> bool:
        return self.start < other.end and other.start < self.end

    def touches(self, other: "Span") -> bool:
        return self.start <= other.end and other.start <= self.end

    def holds(self, other: "Span") -> bool:
        return self.start <= other.start and other.end <= self.end


class Region(NamedTuple):
    """A span of a draft's text, or of one of its fields."""

    start: int
    end: int
    field: str = ""

    @property
    def span(self) -> Span:
        return Span(self.start, self.end)


def occurrences(quote: str, text: str) -> list[Span]:
    """Where a critic's quote stands: as whole words, else inside words, else in another letter case or spacing."""
    if not (quote := quote.strip()):
        return []
    if quote not in text and len(quote) <= LONGEST_LOOSE_QUOTE:
        quote = next(iter(find_phrase(quote, text, whole_words=False)), quote)
    as_words = (span for span in _each(quote, text) if not _is_inside_word(span, text))
    return list(islice(as_words, MOST_OCCURRENCES)) or list(islice(_each(quote, text), MOST_OCCURRENCES))


def locate(quote: str, text: str, start: int | None = None) -> Span:
    """The one place of an exact quote, or a `ValueError` that says why there is none."""
    if start is not None:
        if start < 0 or not text.startswith(quote, start):
            raise ValueError(f"The draft does not have this quote at {start}. Count in code points, from 0.")
    elif (start := text.find(quote)) < 0:
        raise ValueError("The quote is not in the draft.")
    elif text.find(quote, start + 1) >= 0:
        raise ValueError("The quote is in the draft more than once. Say which with `start`.")
    return Span(start, start + len(quote))


def units(text: str, format: Format = "text") -> list[Span]:
    """The sentences, list items, headings, table rows and lines of code. Only white space lies between them."""
    found: list[Span] = []
    for block, is_prose in _blocks(text, is_code=format in SOURCE):
        found += _sentences(text, block, is_markdown=format == "markdown") if is_prose else [block]
    return found


def grow(text: str, spans: Iterable[Span], format: Format = "text") -> tuple[Span, ...]:
    """Each span widened to whole units, in order. Those that then overlap become one."""
    whole = units(text, format)
    starts, ends = [unit.start for unit in whole], [unit.end for unit in whole]
    grown: list[Span] = []
    for span in sorted(spans):
        first, last = bisect_right(ends, span.start), bisect_left(starts, span.end) - 1
        if first > last:
            continue
        start, end = starts[first], ends[last]
        if grown and start < grown[-1].end:
            before = grown.pop()
            start, end = before.start, max(end, before.end)
        grown.append(Span(start, end))
    return tuple(grown)


def splice(text: str, spans: Sequence[Span], replacements: Sequence[str]) -> tuple[str, tuple[Span, ...]]:
    """The text with each span replaced, and where the replacements now stand.

    A passage that is deleted takes the space or line break on one side with it. Every other character stays.
    """
    starts = [*(span.start for span in spans), len(text)]
    result, placed = text[: starts[0]], list[Span]()
    for span, replacement, until in zip(spans, replacements, starts[1:], strict=True):
        following = text[span.end : until]
        if not replacement and span.start < span.end:
            is_last = until == len(text) and not following.strip()
            result, following = _close_gap(result, following, is_last=is_last)
            placed = [Span(min(start, len(result)), min(end, len(result))) for start, end in placed]
        placed.append(Span(len(result), len(result) + len(replacement)))
        result += replacement + following
    return result, tuple(placed)


def trimmed(text: str, span: Span) -> Span:
    """Without the white space at its ends."""
    part = span.of(text)
    start = span.end - len(part.lstrip())
    return Span(start, start + len(part.strip()))


def _close_gap(before: str, after: str, *, is_last: bool) -> tuple[str, str]:
    """Of the gaps on both sides the one with more line breaks stays, so that paragraphs do not run together."""
    gap = _GAP_AFTER.match(after)
    assert gap
    kept = before.rstrip()
    if is_last or (kept and gap[0].count("\n") > before.count("\n", len(kept))):
        return kept, after
    return before, after[gap.end() :]


def _blocks(text: str, *, is_code: bool) -> Iterator[tuple[Span, bool]]:
    """Each line, or run of wrapped lines, and whether it is prose."""
    block: Span | None = None
    is_prose = is_fenced = may_go_on = False
    for found in _LINE.finditer(text):
        line = found[0].rstrip()
        if not line:
            continue
        is_fence = bool(_FENCE.match(line))
        is_source = is_code or is_fenced or is_fence
        is_fenced ^= is_fence
        stands_alone = is_source or bool(_STANDS_ALONE.match(line))
        follows = block is not None and text.count("\n", block.end, found.start()) == 1
        end = found.start() + len(line)
        if block and follows and may_go_on and not stands_alone and line.lstrip()[0].islower():
            block = Span(block.start, end)
        else:
            if block:
                yield block, is_prose
            block, is_prose = Span(found.start(), end), not stands_alone
        may_go_on = not is_source and len(line) >= _WRAPPED_LINE
    if block:
        yield block, is_prose


def _sentences(text: str, block: Span, *, is_markdown: bool) -> Iterator[Span]:
    """Sentences that share one emphasis or link stay together, or replacing one would leave half a pair of marks."""
    start = read_to = block.start
    open_marks: set[str] = set()
    for end in [*(block.start + end for end in sentence_ends(block.of(text))), block.end]:
        for mark in _PAIRED_MARK.findall(text, read_to, end) if is_markdown else ():
            open_marks ^= {mark.replace("]", "[")}
        read_to = end
        if open_marks and end < block.end:
            continue
        sentence = trimmed(text, Span(start, end))
        if sentence.start < sentence.end:
            yield sentence
        start = end


def _each(quote: str, text: str) -> Iterator[Span]:
    end = 0
    while (start := text.find(quote, end)) >= 0:
        end = start + len(quote)
        yield Span(start, end)


def _is_inside_word(span: Span, text: str) -> bool:
    return text[span.start - 1 : span.start].isalnum() or text[span.end : span.end + 1].isalnum()
