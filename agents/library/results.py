"""What `reflect()` gives back, and what a person may answer."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import Any, Literal

from ..actions import Reason
from ..faults import Fault
from ..findings import merge
from ..transcript import Comment, Draft, Finding, Transcript, Usage


@dataclass(frozen=True)
class Call:
    """One attempt to call a model, failed ones too."""

    by: str
    """The word "writer", or a critic's slug."""
    model: str
    seconds: float
    input_tokens: int = 0
    output_tokens: int = 0
    cost: Decimal | None = None
    error: str = ""


@dataclass(frozen=True)
class Result:
    state: Literal["in_review", "approved", "declined", "awaiting_revision"]
    reason: Reason
    """Why the loop last stopped."""
    draft: Draft
    transcript: Transcript
    calls: tuple[Call, ...]
    traces: dict[int, list[dict[str, object]]]
    """The writer's steps, by the number of the draft."""

    @property
    def text(self) -> str:
        return self.draft.text

    @property
    def fields(self) -> dict[str, Any] | None:
        return self.draft.fields

    @property
    def passed(self) -> bool:
        """Whether every critic ran on this very text, and none blocks it."""
        return self.reason == "passed"

    @property
    def findings(self) -> tuple[Finding, ...]:
        return merge(self.draft.critiques)

    @property
    def usage(self) -> Usage:
        return self.transcript.usage


class Failed(Fault):
    """The loop cannot go on. It carries the drafts and calls so far."""

    def __init__(self, message: str, transcript: Transcript, calls: tuple[Call, ...]) -> None:
        super().__init__(message)
        self.transcript = transcript
        self.calls = calls


@dataclass(frozen=True)
class Approve:
    text: str | None = None
    """An edit, which is approved in place of the draft."""
    fields: Mapping[str, Any] | None = None
    """For a draft with fields, new values for some of them."""

    def __post_init__(self) -> None:
        if self.text is not None and not self.text.strip():
            raise ValueError("An edit cannot be empty.")


@dataclass(frozen=True)
class Reject:
    """When every comment quotes a passage or names a field, only those are written again."""

    comment: str = ""
    quote: str = ""
    start: int | None = None
    """Which occurrence of the quote is meant, by its offset in the text."""
    comments: Sequence[Comment] = ()
    """Further comments."""
    scope: Literal["passages", "all"] = "passages"
    field: str = ""
    """The field that `comment` is about."""
    fields: Mapping[str, Any] | None = None
    """New values for some fields, which the redraft keeps."""
    locked: Sequence[str] | None = None
    """Further fields that it keeps; with None, those that were locked before."""

    def __post_init__(self) -> None:
        if not self.all_comments or not all(each.text.strip() for each in self.all_comments):
            raise ValueError("A rejection needs a comment that says what to change.")

    @property
    def all_comments(self) -> tuple[Comment, ...]:
        first = Comment(text=self.comment, quote=self.quote, start=self.start, field=self.field)
        return (first, *self.comments) if self.comment or self.quote else tuple(self.comments)


@dataclass(frozen=True)
class Decline:
    """Nothing goes out, and nothing is redrafted."""
