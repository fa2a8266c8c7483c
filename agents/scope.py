"""Which passages and fields a writer may change, and what it is told of each."""

from collections.abc import Collection, Sequence
from contextlib import suppress
from typing import Any, Self

from .fields import Shape, has_passages
from .findings import merge
from .passages import Region, Span, grow, locate, occurrences
from .reading import Format
from .transcript import Comment, Content, Draft, Finding, Rejection, Transcript
from .values import Value
from .words import count_words

LONG_DRAFT_WORDS = 300
"""Before a person has looked, a shorter draft is written again whole, which is as quick and reads better."""
MOST_PASSAGES = 8
"""Each is a call that reads the whole draft, so with more of them one whole rewrite is cheaper."""


class Passage(Value):
    """One with neither comments nor findings stays as it is."""

    span: Span
    field: str = ""
    is_whole_field: bool = False
    """The writer is asked for a new value, and not for words that take the span's place."""
    comments: tuple[Comment, ...] = ()
    findings: tuple[Finding, ...] = ()

    @classmethod
    def whole(cls, field: str, text: str, **feedback: Any) -> Self:
        return cls(span=Span(0, len(text)), field=field, is_whole_field=True, **feedback)

    @property
    def is_due(self) -> bool:
        return bool(self.comments or self.findings)

    @property
    def region(self) -> Region:
        return Region(*self.span, self.field)


def span_of(comment: Comment, text: str) -> Span | None:
    """None for a general comment, or one whose quote has no certain place."""
    with suppress(ValueError):
        return locate(comment.quote, text, comment.start) if comment.quote.strip() else None
    return None


def with_place(comment: Comment, draft: Content) -> Comment:
    """With the field and the start of its quote, or a `ValueError` that says why it has no certain place."""
    parts, field = draft.parts, comment.field
    if field and field not in parts:
        raise ValueError(f"The draft has no field “{field}”.")
    if not comment.quote:
        return comment
    if field not in parts:
        field, *others = [name for name, text in parts.items() if comment.quote in text] or [""]
        if others:
            raise ValueError("The quote is in more than one field. Say which with `field`.")
    start = locate(comment.quote, parts.get(field, ""), comment.start).start
    return comment.model_copy(update={"field": field, "start": start})


def commented(draft: Content, comments: Sequence[Comment], shape: Shape) -> tuple[Passage, ...]:
    """The passages and fields that the comments point at, or none if any comment is about the whole."""
    parts, values, shape = draft.parts, draft.fields, shape.of(draft.fields)
    if any(comment.field not in parts for comment in comments):
        return ()
    passages = []
    for field, text in parts.items():
        if not (own := tuple(comment for comment in comments if comment.field == field)):
            continue
        placed = [(span, comment) for comment in own if (span := span_of(comment, text))]
        if len(placed) == len(own) and (values is None or has_passages(values[field])):
            for whole in grow(text, (span for span, _ in placed), shape.format_of(field)):
                inside = tuple(comment for span, comment in placed if span.overlaps(whole))
                passages.append(Passage(span=whole, field=field, comments=inside))
        elif field:
            passages.append(Passage.whole(field, text, comments=own))
    return tuple(passages)


def asked_for(transcript: Transcript, shape: Shape) -> tuple[Passage, ...]:
    """The passages of the last rejection, in the draft that it rejected. None if it is not scoped."""
    rejection = _last_rejection(transcript)
    if not (rejection and rejection.scoped):
        return ()
    return commented(transcript.draft(rejection.draft), rejection.comments, shape)


def edited_fields(transcript: Transcript, draft: Draft) -> set[str]:
    """Those that a person changed, in this draft or in one that it came from, and has not commented on since."""
    lineage = [draft]
    while draft.has_fields and lineage[0].parent:
        lineage.insert(0, transcript.draft(lineage[0].parent))
    edited: set[str] = set()
    for parent, each in zip([None, *lineage], lineage, strict=False):
        if each.origin == "human":
            edited.update(each.changed_fields(parent))
        rejections = (rejection for rejection in transcript.rejections if rejection.draft == each.number)
        edited -= {comment.field for rejection in rejections for comment in rejection.comments}
    return edited


def locked_fields(transcript: Transcript) -> set[str]:
    """As the last rejection left them. A comment on a field unlocks it."""
    last = _last_rejection(transcript)
    return set(last.locked) - {comment.field for comment in last.comments} if last else set()


def kept_fields(transcript: Transcript, draft: Draft) -> set[str]:
    """The fields of this draft that no writer may change."""
    return edited_fields(transcript, draft) | locked_fields(transcript)


def faulted_in_scope(draft: Draft, asked: Sequence[Passage]) -> tuple[Passage, ...]:
    """The passages of a scoped draft, or none if no blocking finding lies in them. `asked` are the rejection's."""
    placed = _placed(draft)
    passages = []
    for region, first in zip(draft.scope, asked, strict=True):
        findings = []
        for finding, places in placed:
            # A field that is now too long, say, has no quote, and the new passages are what made it so.
            is_about_the_field = finding.field and not finding.quote
            is_inside = first.is_whole_field or any(map(region.span.overlaps, places))
            if finding.field == region.field and (is_inside or is_about_the_field):
                findings.append(finding)
        feedback = {"findings": tuple(findings), "comments": first.comments if findings else ()}
        passages.append(first.model_copy(update={"span": region.span, **feedback}))
    return tuple(passages) if any(passage.is_due for passage in passages) else ()


def faulted(draft: Draft, shape: Shape, *, kept: Collection[str], in_passages: bool) -> tuple[Passage, ...] | None:
    """What holds all the blocking findings: their fields or, `in_passages`, a few passages of a long text.

    None when it takes the whole draft. Empty when the findings are all in fields that are `kept`.
    """
    parts, values, shape = draft.parts, draft.fields, shape.of(draft.fields)
    placed = _placed(draft)
    if any(finding.field not in parts for finding, _ in placed):
        return None if parts.keys() - kept else ()
    passages: list[Passage] = []
    for field, text in parts.items():
        own = [(finding, places) for finding, places in placed if finding.field == field and field not in kept]
        may_cut = in_passages and not draft.files and (values is None or has_passages(values[field]))
        if own and may_cut and (few := _few_passages(field, text, own, shape.format_of(field))):
            passages += few
        elif own and field:
            passages.append(Passage.whole(field, text, findings=tuple(finding for finding, _ in own)))
    return tuple(passages) if passages or (values and placed) else None


def _few_passages(field: str, text: str, placed: list[tuple[Finding, list[Span]]], format: Format) -> list[Passage]:
    if count_words(text) < LONG_DRAFT_WORDS or not all(places for _, places in placed):
        return []
    spans = grow(text, (span for _, places in placed for span in places), format)
    if len(spans) > MOST_PASSAGES or 2 * sum(end - start for start, end in spans) > len(text):
        return []
    return [
        Passage(span=span, field=field, findings=tuple(each for each, at in placed if any(map(span.overlaps, at))))
        for span in spans
    ]


def _placed(draft: Draft) -> list[tuple[Finding, list[Span]]]:
    parts = draft.parts
    blocking = (finding for finding in merge(draft.critiques) if finding.severity == "blocking")
    return [(finding, occurrences(finding.quote, parts.get(finding.field, ""))) for finding in blocking]


def _last_rejection(transcript: Transcript) -> Rejection | None:
    """None if the item has been redone since: its passages and locks were those of a draft that is gone."""
    return next((each for each in transcript.rejections[-1:] if each.latest > transcript.redone_after), None)
