"""The Changes pane: each change beside what asked for it, and the rest folded away."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from agents.changes import Change, changes
from agents.fields import Shape
from agents.passages import SOURCE, Span, grow, occurrences
from agents.reading import Format
from agents.scope import span_of
from agents.transcript import Content
from reviews.core.text import diff
from reviews.core.values import normalize_newlines
from reviews.engine.workflow import comment_checks
from reviews.models import Comment, Revision

NOWHERE = (Span(-9, -9),)
"""Where a comment on another field points: before the text, and too far for an addition to stand next to it."""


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


class Section(NamedTuple):
    """The changes in one field, or in a draft that has none."""

    field: str
    title: str
    parts: list[ShownChange | diff.Unchanged]
    is_source: bool

    @property
    def found(self) -> list[diff.Diff]:
        return [part.words for part in self.parts if isinstance(part, ShownChange)]


def sections(
    old: Revision, new: Revision, shown: Content, comments: Sequence[Comment], shape: Shape
) -> Iterator[Section]:
    """From `old` to `shown`, which is `new` or the viewer's edit of it."""
    texts = shown.parts
    for name in texts | old.content.parts:
        field, format = shape.field(name), shape.format_of(name)
        text = normalize_newlines(texts.get(name, ""))
        parts = _describe(old, new, text, _causes(old, new, comments, name, format), name, format)
        is_source = (format in SOURCE and not (field and field.type == "list")) or "```" in text
        yield Section(name, field.title if field else name, parts, is_source)


def _causes(old: Revision, new: Revision, comments: Sequence[Comment], part: str, format: Format) -> list[Cause]:
    """The comments on the old draft, and its blocking findings."""
    checked = new.standing_critiques.get(comment_checks.SLUG)
    answers = checked.value.evidence.get("checklist", ()) if checked else ()
    evidence = {answer["point"]: answer["note"] for answer in answers if answer["met"]}
    stored = old.content.parts.get(part, "")
    was = normalize_newlines(stored)
    causes = []
    everywhere = [Span(-1, len(was) + 1)]
    for comment in comments:
        if comment.field not in ("", part):
            causes.append(Cause("Comment", comment.text, old=NOWHERE))
        elif span := span_of(comment.value, stored):
            as_shown = Span(*(len(normalize_newlines(stored[:edge])) for edge in span))
            causes.append(Cause("Comment", comment.text, old=grow(was, [as_shown], format)))
        elif comment.field:
            causes.append(Cause("Comment", comment.text, old=everywhere))
        else:
            shown_by = occurrences(evidence.get(comment.text.strip(), ""), _text_of(new, part))
            causes.append(Cause("Comment", comment.text, old=occurrences(comment.quote, was), new=shown_by))
    for critique in old.standing_critiques.values():
        for finding in (each for each in critique.value.blocking if each.field in ("", part)):
            spans = everywhere if finding.field and not finding.quote else occurrences(finding.quote, was)
            causes.append(Cause("Check", finding.problem, old=spans))
    return causes


def _describe(
    old: Revision, new: Revision, text: str, causes: list[Cause], part: str, format: Format
) -> list[ShownChange | diff.Unchanged]:
    was, drafted_text = _text_of(old, part), _text_of(new, part)
    found = changes(was, text, format)
    of_draft = found if text == drafted_text else changes(was, drafted_text, format)
    drafted = {(each.old, each.new.of(drafted_text)): each for each in of_draft}
    by_model = new.origin == Revision.Origin.MODEL and new.number > old.number
    typed = typed_words(old, part) if by_model and found else []
    has_general = any(not cause.old for cause in causes)
    parts: list[ShownChange | diff.Unchanged] = []
    at = 0
    for number, change in enumerate(found):
        parts += diff.fold(was[at : change.old.start], is_first=not number, is_last=False)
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
    return [*parts, *diff.fold(was[at:], is_first=not found, is_last=True)]


def typed_words(revision: Revision, part: str = "") -> list[Span]:
    """What people typed into this draft or into one that it came from, as far as it is still there."""
    line = [revision]
    while parent := line[-1].parent:
        line.append(parent)
    spans: list[Span] = []
    for each in reversed(line):
        is_typed = each.origin == Revision.Origin.HUMAN
        if spans or is_typed:
            spans = list(_carried(spans, _text_of(each.parent, part), _text_of(each, part), is_typed=is_typed))
    return spans


def _text_of(revision: Revision | None, part: str) -> str:
    """As an editor holds it, so that an edit differs only where it was edited."""
    return normalize_newlines(revision.content.parts.get(part, "")) if revision else ""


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
