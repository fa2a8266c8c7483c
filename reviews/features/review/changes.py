"""The Changes pane: each change beside what asked for it, and the rest folded away."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from agents.changes import Change, changes
from agents.passages import Span, grow, occurrences
from agents.reading import Format
from agents.scope import span_of
from agents.words import count_words
from reviews.core.text import diff
from reviews.engine.workflow import comment_checks
from reviews.models import Comment, Revision

from .form_values import normalize_newlines

CONTEXT = 240
"""The most characters that stay in view on each side of a change."""
WORTH_FOLDING = 120


class Unchanged(NamedTuple):
    text: str
    folded_words: int = 0


class Cause(NamedTuple):
    """Something that asked for a change, and where: in the old text or, for a general comment, in the new."""

    label: str
    text: str
    old: Sequence[Span] = ()
    new: Sequence[Span] = ()


@dataclass
class ShownChange:
    number: int
    words: diff.Diff
    causes: list[Cause] = field(default_factory=list)
    warning: str = ""
    changes_typed_words: bool = False


def causes_of(old: Revision, new: Revision, comments: Sequence[Comment], format: Format) -> list[Cause]:
    """The comments on the old draft, and its blocking findings."""
    checked = new.standing_critiques.get(comment_checks.SLUG)
    answers = checked.value.evidence.get("checklist", ()) if checked else ()
    evidence = {answer["point"]: answer["note"] for answer in answers if answer["met"]}
    was, causes = _text_of(old), []
    for comment in comments:
        if span := span_of(comment.value, old.text):
            as_shown = Span(*(len(normalize_newlines(old.text[:edge])) for edge in span))
            causes.append(Cause("Comment", comment.text, old=grow(was, [as_shown], format)))
        else:
            shown_by = occurrences(evidence.get(comment.text.strip(), ""), _text_of(new))
            causes.append(Cause("Comment", comment.text, old=occurrences(comment.quote, was), new=shown_by))
    for critique in old.standing_critiques.values():
        for finding in critique.value.blocking:
            causes.append(Cause("Check", finding.problem, old=occurrences(finding.quote, was)))
    return causes


def describe(
    old: Revision, new: Revision, text: str, causes: list[Cause], format: Format
) -> list[ShownChange | Unchanged]:
    """From `old` to `text`, which is the text of `new` or the viewer's edit of it."""
    was, drafted_text = _text_of(old), _text_of(new)
    found = changes(was, text, format)
    of_draft = found if text == drafted_text else changes(was, drafted_text, format)
    drafted = {(each.old, each.new.of(drafted_text)): each for each in of_draft}
    by_model = new.origin == Revision.Origin.MODEL and new.number > old.number
    typed = typed_words(old) if by_model else []
    has_general = any(not cause.old for cause in causes)
    parts: list[ShownChange | Unchanged] = []
    at = 0
    for number, change in enumerate(found):
        parts += _unchanged(was[at : change.old.start], is_first=not number, is_last=False)
        shown = ShownChange(number, diff.compare(change.old.of(was), change.new.of(text)))
        in_draft = drafted.get((change.old, change.new.of(text)))
        if in_draft is None:
            shown.causes = [Cause("Your edit", "")]
        elif by_model:
            shown.causes = [cause for cause in causes if _answers(in_draft, cause)]
            if causes and not shown.causes:
                shown.warning = "No comment points here" if has_general else "Not asked for"
            shown.changes_typed_words = any(a.overlaps(b) for a in _changed_words(change, was, text) for b in typed)
        parts.append(shown)
        at = change.old.end
    return [*parts, *_unchanged(was[at:], is_first=not found, is_last=True)]


def typed_words(revision: Revision) -> list[Span]:
    """What people typed into this draft or into one that it came from, as far as it is still there."""
    line = [revision]
    while parent := line[-1].parent:
        line.append(parent)
    spans: list[Span] = []
    for each in reversed(line):
        is_typed = each.origin == Revision.Origin.HUMAN
        if spans or is_typed:
            spans = list(_carried(spans, _text_of(each.parent), _text_of(each), is_typed=is_typed))
    return spans


def _text_of(revision: Revision | None) -> str:
    """As an editor holds it, so that an edit differs only where it was edited."""
    return normalize_newlines(revision.text) if revision else ""


def _carried(spans: list[Span], old: str, new: str, *, is_typed: bool) -> Iterator[Span]:
    for stretch, is_same in _stretches(old, new):
        shift = stretch.new.start - stretch.old.start
        if is_same:
            for span in filter(stretch.old.overlaps, spans):
                yield Span(max(span.start, stretch.old.start) + shift, min(span.end, stretch.old.end) + shift)
        elif is_typed and stretch.new.of(new).strip():
            yield stretch.new


def _changed_words(change: Change, old: str, new: str) -> Iterator[Span]:
    for stretch, is_same in _stretches(change.old.of(old), change.new.of(new)):
        if not is_same:
            yield Span(change.old.start + stretch.old.start, change.old.start + stretch.old.end)


def _stretches(old: str, new: str) -> Iterator[tuple[Change, bool]]:
    old_at = new_at = 0
    for was, now in diff.changes(old, new):
        yield Change(Span(old_at, old_at + len(was)), Span(new_at, new_at + len(now))), was == now
        old_at, new_at = old_at + len(was), new_at + len(now)


def _answers(change: Change, cause: Cause) -> bool:
    """An addition has no extent in the old text, and answers what it stands next to."""
    is_addition = change.old.start == change.old.end
    near = Span(change.old.start - 2, change.old.end + 2) if is_addition else change.old
    return any(map(near.overlaps, cause.old)) or any(map(change.new.overlaps, cause.new))


def _unchanged(text: str, *, is_first: bool, is_last: bool) -> list[Unchanged]:
    """The rest of a change's paragraph stays in view, or as much of it as `CONTEXT` allows."""
    head = 0 if is_first else _context(text)
    tail = len(text) if is_last else len(text) - _context(text[::-1])
    if tail - head < WORTH_FOLDING:
        return [Unchanged(text)]
    return [Unchanged(text[:head]), Unchanged(text[head:tail], count_words(text[head:tail])), Unchanged(text[tail:])]


def _context(text: str) -> int:
    line, line_break, _ = text[:CONTEXT].partition("\n")
    return len(line) if line_break or " " not in line else line.rindex(" ")
