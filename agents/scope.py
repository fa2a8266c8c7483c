"""Which passages a writer may change, and what it is told of each."""

from collections.abc import Sequence
from contextlib import suppress

from .findings import merge
from .passages import Span, grow, locate, occurrences
from .reading import Format
from .transcript import Comment, Draft, Finding, Transcript
from .values import Value
from .words import count_words

LONG_DRAFT_WORDS = 300
"""Before a person has looked, a shorter draft is written again whole, which is as quick and reads better."""
MOST_PASSAGES = 8
"""Each is a call that reads the whole draft, so with more of them one whole rewrite is cheaper."""


class Passage(Value):
    """One with neither comments nor findings stays as it is."""

    span: Span
    comments: tuple[Comment, ...] = ()
    findings: tuple[Finding, ...] = ()

    @property
    def is_due(self) -> bool:
        return bool(self.comments or self.findings)


def span_of(comment: Comment, text: str) -> Span | None:
    """None for a general comment, or one whose quote has no certain place."""
    with suppress(ValueError):
        return locate(comment.quote, text, comment.start) if comment.quote.strip() else None
    return None


def commented(text: str, comments: Sequence[Comment], format: Format) -> tuple[Passage, ...]:
    """The passages that the comments point at, or none if any comment is about the whole."""
    placed = [(span, comment) for comment in comments if (span := span_of(comment, text))]
    if len(placed) < len(comments):
        return ()
    return tuple(
        Passage(span=whole, comments=tuple(comment for span, comment in placed if span.overlaps(whole)))
        for whole in grow(text, (span for span, _ in placed), format)
    )


def asked_for(transcript: Transcript, format: Format) -> tuple[Passage, ...]:
    """The passages of the last rejection, in the draft that it rejected. None if it is not scoped."""
    if not (transcript.rejections and (rejection := transcript.rejections[-1]).scoped):
        return ()
    return commented(transcript.draft(rejection.draft).text, rejection.comments, format)


def faulted_in_scope(draft: Draft, asked: Sequence[Passage]) -> tuple[Passage, ...]:
    """The passages of a scoped draft, or none if no blocking finding lies in them. `asked` are the rejection's."""
    placed = _placed(draft)
    passages = []
    for span, first in zip(draft.scope, asked, strict=True):
        findings = tuple(finding for finding, places in placed if any(map(span.overlaps, places)))
        passages.append(Passage(span=span, findings=findings, comments=first.comments if findings else ()))
    return tuple(passages) if any(passage.is_due for passage in passages) else ()


def faulted(draft: Draft, format: Format) -> tuple[Passage, ...]:
    """The few passages of a long draft that hold all its blocking findings. Otherwise none."""
    if draft.files or count_words(draft.text) < LONG_DRAFT_WORDS:
        return ()
    placed = _placed(draft)
    if not all(places for _, places in placed):
        return ()
    spans = grow(draft.text, (span for _, places in placed for span in places), format)
    if len(spans) > MOST_PASSAGES or 2 * sum(end - start for start, end in spans) > len(draft.text):
        return ()
    return tuple(
        Passage(span=span, findings=tuple(finding for finding, places in placed if any(map(span.overlaps, places))))
        for span in spans
    )


def _placed(draft: Draft) -> list[tuple[Finding, list[Span]]]:
    blocking = (finding for finding in merge(draft.critiques) if finding.severity == "blocking")
    return [(finding, occurrences(finding.quote, draft.text)) for finding in blocking]
