"""What differs between two texts, sentence by sentence."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import takewhile
from typing import NamedTuple

from rapidfuzz.distance import Indel, Levenshtein

from .passages import Span, trimmed, units
from .reading import Format
from .words import similarity

MOST_PAIRS = 400_000_000
"""Beyond this many pairs of sentences a rougher alignment is used, which bounds time and memory."""
MOST_PAIRED = 40
"""In a longer run of changed sentences, they are not compared one with another."""
ALIKE = 0.5
SOMEWHAT_ALIKE = 0.35


class Change(NamedTuple):
    old: Span
    new: Span


def changes(old: str, new: str, format: Format = "text") -> list[Change]:
    """In order. What lies between them is the same in both texts."""
    found = []
    old_at = new_at = 0
    ends = Change(Span(len(old), len(old)), Span(len(new), len(new)))
    for pair in [*_pairs(old, new, format), ends]:
        between = Change(Span(old_at, pair.old.start), Span(new_at, pair.new.start))
        found += [_narrowed(old, new, each) for each in (between, pair) if each.old.of(old) != each.new.of(new)]
        old_at, new_at = pair.old.end, pair.new.end
    return found


def counterparts(old: str, new: str, spans: Sequence[Span], format: Format = "text") -> list[str]:
    """What each span of the old text has become. One whose change cannot be told from its neighbours' is unchanged."""
    found = changes(old, new, format)
    taken: set[Change] = set()
    results = []
    for span in spans:
        own = [each for each in found if each not in taken and _belongs_to(each, span, old)]
        taken.update(own)
        start, end = min([span.start, *(each.old.start for each in own)]), span.end
        text, at = "", start
        for change in own:
            text += old[at : change.old.start] + change.new.of(new)
            at = change.old.end
        text += old[at:end]
        results.append(text.rstrip().lstrip("\r\n") if span.of(old)[:1].isspace() else text.strip())
    return results


def _belongs_to(change: Change, span: Span, old: str) -> bool:
    words = trimmed(old, change.old)
    if words.start < words.end:
        return span.holds(words)
    # An addition belongs to a passage that only white space parts it from.
    return (
        span.touches(change.old) or not old[min(span.end, change.old.end) : max(span.start, change.old.start)].strip()
    )


def _pairs(old: str, new: str, format: Format) -> Iterator[Change]:
    """The sentences that correspond, whether they are equal or reworded."""
    was, now = units(old, format), units(new, format)
    before, after = [each.of(old) for each in was], [each.of(new) for each in now]
    is_small = len(was) * len(now) <= MOST_PAIRS
    opcodes = Indel.opcodes(before, after) if is_small else Levenshtein.opcodes(before, after, score_hint=64)
    i = j = 0
    for block in opcodes.as_matching_blocks():
        for left, right in _reworded(before[i : block.a], after[j : block.b]):
            yield Change(was[i + left], now[j + right])
        i, j = block.a + block.size, block.b + block.size
        yield from map(Change, was[block.a : i], now[block.b : j])


def _reworded(before: list[str], after: list[str]) -> Iterator[tuple[int, int]]:
    """Of a run of changed sentences, the positions of those that correspond."""
    if len(before) == len(after) > MOST_PAIRED or len(before) == len(after) == 1:
        yield from ((index, index) for index in range(len(before)))
        return
    if max(len(before), len(after)) > MOST_PAIRED or not after:
        return
    scores = [[similarity(old, new) for new in after] for old in before]
    if len(before) == len(after) and all(row[index] == max(row) for index, row in enumerate(scores)):
        yield from ((index, index) for index in range(len(before)))
    elif len(before) > 1:
        best = [row.index(max(row)) for row in scores]
        # A new sentence that two old ones resemble most has taken in both, and corresponds to neither.
        claims = Counter(right for left, right in enumerate(best) if scores[left][right] >= SOMEWHAT_ALIKE)
        start = 0
        for left, right in enumerate(best):
            if right >= start and scores[left][right] >= ALIKE and claims[right] == 1:
                yield left, right
                start = right + 1


def _narrowed(old: str, new: str, change: Change) -> Change:
    """Without the white space that both sides begin and end with."""
    was, now = change.old.of(old), change.new.of(new)
    lead = _shared_space(was, now)
    tail = _shared_space(was[lead:][::-1], now[lead:][::-1])
    return Change(*(Span(span.start + lead, span.end - tail) for span in change))


def _shared_space(first: str, second: str) -> int:
    pairs = zip(first, second, strict=False)
    return sum(1 for _ in takewhile(lambda pair: pair[0] == pair[1] and pair[0].isspace(), pairs))
