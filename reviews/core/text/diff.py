"""The difference between two texts, word by word; for Chinese and Japanese, character by character."""

from collections.abc import Iterator
from typing import NamedTuple

from django.utils.safestring import SafeString, mark_safe
from rapidfuzz.distance import Indel, Levenshtein

from agents.words import count_words, tokens

from .unseen import reveal

MOST_PAIRS = 400_000_000
"""Beyond this many pairs of words, whole lines are compared, which bounds time and memory."""
CONTEXT = 240
"""The most characters that stay in view on each side of a change."""
WORTH_FOLDING = 120


class Change(NamedTuple):
    """A stretch of both texts. It is unchanged when the two are equal."""

    old: str
    new: str


class Unchanged(NamedTuple):
    text: str
    folded_words: int = 0


class Diff(NamedTuple):
    html: SafeString
    added: int
    removed: int
    same: bool


def changes(old: str, new: str) -> list[Change]:
    before, after = tokens(old), tokens(new)
    if len(before) * len(after) <= MOST_PAIRS:
        opcodes = Indel.opcodes(before, after)
    else:
        before, after = old.splitlines(keepends=True), new.splitlines(keepends=True)
        opcodes = Levenshtein.opcodes(before, after, score_hint=64)
    stretches: list[tuple[bool, list[str], list[str]]] = []
    for index, step in enumerate(opcodes):
        was, now = "".join(before[step.src_start : step.src_end]), "".join(after[step.dest_start : step.dest_end])
        # A lone space between two changes belongs to them: a replaced phrase reads better than its words in turn.
        changed = step.tag != "equal" or (was == " " and 0 < index < len(opcodes) - 1)
        if not (stretches and stretches[-1][0] == changed):
            stretches.append((changed, [], []))
        stretches[-1][1].append(was)
        stretches[-1][2].append(now)
    return [Change("".join(was), "".join(now)) for _, was, now in stretches]


def shortened(found: list[Change]) -> Iterator[Change]:
    """With a mark in place of what `fold` would hide."""
    for number, change in enumerate(found):
        if change.old == change.new:
            parts = fold(change.old, is_first=number == 0, is_last=number == len(found) - 1)
            text = "".join(" […] " if part.folded_words else part.text for part in parts)
            yield Change(text, text)
        else:
            yield change


def compare(old: str, new: str, *, shorten: bool = False) -> Diff:
    found = changes(old.replace("\r\n", "\n"), new.replace("\r\n", "\n"))
    changed = [change for change in found if change.old != change.new]
    if shorten:
        found = list(shortened(found))
    html = "".join(reveal(was) if was == now else _wrap("del", was) + _wrap("ins", now) for was, now in found)
    return Diff(
        mark_safe(html),
        added=sum(count_words(change.new) for change in changed),
        removed=sum(count_words(change.old) for change in changed),
        same=not changed,
    )


def fold(text: str, *, is_first: bool, is_last: bool) -> list[Unchanged]:
    """The rest of a change's paragraph stays in view, or as much of it as `CONTEXT` allows."""
    head = 0 if is_first else _context(text)
    tail = len(text) if is_last else len(text) - _context(text[::-1])
    if tail - head < WORTH_FOLDING:
        return [Unchanged(text)]
    return [Unchanged(text[:head]), Unchanged(text[head:tail], count_words(text[head:tail])), Unchanged(text[tail:])]


def _context(text: str) -> int:
    line, line_break, _ = text[:CONTEXT].partition("\n")
    return len(line) if line_break or " " not in line else line.rindex(" ")


def _wrap(tag: str, text: str) -> str:
    shown = text.replace("\n", "↵\n") if text.isspace() else text
    return f"<{tag}>{reveal(shown)}</{tag}>" if text else ""
