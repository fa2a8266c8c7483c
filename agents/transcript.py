"""Everything that has happened to one item, as frozen values."""

import hashlib
import json
from collections.abc import Mapping
from decimal import Decimal
from typing import Any, Literal

from pydantic import Field

from .background import Background
from .fields import is_same, text_of, with_text
from .passages import Region
from .values import Value

Severity = Literal["blocking", "suggestion"]
Outcome = Literal["pass", "fail", "error"]
Origin = Literal["model", "submitted", "human"]
Purpose = Literal["first", "redraft", "rewrite", "resample", "polish"]


class Finding(Value):
    severity: Severity
    problem: str
    quote: str = ""
    fix: str = ""
    replacement: str | None = Field(None, exclude_if=lambda words: words is None)
    """Words that can stand in place of the quote. Empty ones delete it."""
    quote_found: bool = True
    """False when the critic quoted a passage that is not in the draft."""
    field: str = Field("", exclude_if=lambda name: not name)
    """The field that it is about, in a draft that has fields."""

    @property
    def id(self) -> str:
        """The same for the same finding, so that what reviewers say of it can be stored apart."""
        parts = [self.severity, self.quote, self.problem, *filter(None, [self.field])]
        return hashlib.sha256("\0".join(parts).encode()).hexdigest()[:12]


class Critique(Value):
    """One critic's answer about one draft."""

    critic: str
    outcome: Outcome
    findings: tuple[Finding, ...] = ()
    weakest_point: str = ""
    score: float | None = None
    error: str = ""
    """Why the critic could not run, when the outcome is `error`."""
    evidence: dict[str, Any] = {}
    """JSON that shows how the critic reached its answer; its shape depends on the critic's kind."""

    @property
    def blocking(self) -> tuple[Finding, ...]:
        return tuple(finding for finding in self.findings if finding.severity == "blocking")

    @property
    def false_claims(self) -> list[str]:
        """What the writing agent reported and this critic disproved."""
        return self.evidence.get("false_claims") or []


class Content(Value):
    """What a draft consists of, whoever wrote it and wherever it is kept."""

    text: str
    files: dict[str, str] = {}
    report: dict[str, Any] = {}
    """What the writing agent claims about its own work."""
    has_fields: bool = Field(False, exclude_if=lambda has_fields: not has_fields)
    """The text is its fields as JSON. They are kept nowhere else, so the two cannot differ."""

    @staticmethod
    def of_fields(fields: Mapping[str, Any], **more: Any) -> "Content":
        return Content.model_construct(text=json.dumps(fields, ensure_ascii=False, indent=2), has_fields=True, **more)

    @property
    def fields(self) -> dict[str, Any] | None:
        return json.loads(self.text) if self.has_fields else None

    @property
    def parts(self) -> dict[str, str]:
        """The text of each field. A draft without fields has one part, whose name is empty."""
        fields = self.fields
        return {"": self.text} if fields is None else {name: text_of(value) for name, value in fields.items()}

    @property
    def content(self) -> "Content":
        """This part alone of a value that has more, such as a `Draft`."""
        return Content.model_construct(**{name: getattr(self, name) for name in Content.model_fields})

    @property
    def plain_text(self) -> str:
        """Its words alone: with no names of fields, and none of JSON's escapes."""
        return "\n\n".join(self.parts.values())

    @property
    def labelled_text(self) -> str:
        return labelled(self.parts)

    @property
    def full_text(self) -> str:
        """The text and then each file."""
        return "\n".join((self.plain_text, *self.files.values()))

    @property
    def is_empty(self) -> bool:
        return not (self.text.strip() or self.files)

    def edited(self, text: str) -> "Content":
        """With a person's text. The files stay; the report does not, since it was about another text."""
        return Content(text=text, files=self.files, has_fields=self.has_fields)

    def with_fields(self, changed: Mapping[str, Any]) -> "Content":
        return Content.of_fields({**(self.fields or {}), **changed}, files=self.files)

    def with_parts(self, texts: Mapping[str, str]) -> "Content":
        if (fields := self.fields) is None:
            return self.edited(texts.get("", self.text))
        return self.with_fields({name: with_text(fields[name], text) for name, text in texts.items()})

    def changed_fields(self, before: "Content | None") -> list[str]:
        old = (before and before.fields) or {}
        return [name for name, value in (self.fields or {}).items() if not is_same(value, old.get(name))]


def labelled(parts: Mapping[str, str]) -> str:
    """Each field's text under its name."""
    return "\n\n".join(f"{name}:\n{text}" if name else text for name, text in parts.items())


class Draft(Content):
    number: int
    origin: Origin = "model"
    purpose: Purpose = "first"
    """Why the writer was asked for it. A `redraft` answers a person's rejection; a `rewrite` answers critics."""
    parent: int | None = None
    scope: tuple[Region, ...] = ()
    """After a scoped rejection, where its passages now stand. The rest is the rejected draft's, to the character."""
    critiques: tuple[Critique, ...] = ()
    """At most one for each critic."""


class Comment(Value):
    text: str
    quote: str = ""
    start: int | None = Field(None, exclude_if=lambda start: start is None)
    """Where the quote begins in the draft or its field, in code points. A quote that is there once needs none."""
    field: str = Field("", exclude_if=lambda name: not name)
    """With no quote, the comment is about all of this field."""


class Rejection(Value):
    draft: int
    """The number of the draft that was rejected, which is the base of the redraft."""
    latest: int
    """The number of the newest draft at that time. Later drafts belong to the new allowance of rewrites."""
    comments: tuple[Comment, ...]
    scoped: bool = False
    """Only the passages that the comments quote, and the fields that they name, may change."""
    locked: tuple[str, ...] = Field((), exclude_if=lambda names: not names)
    """Fields that the reviewer wants kept as they are."""


UNPRICED_RATE = Decimal(10)
"""What a budget in US dollars counts for a million tokens whose price is unknown."""


def budget_cost(known: Decimal | None, unpriced_tokens: int) -> Decimal:
    return (known or 0) + UNPRICED_RATE * unpriced_tokens / 1_000_000


class Usage(Value):
    calls: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    cost: Decimal | None = None
    """US dollars, over the calls whose price is known. None when none is."""
    unpriced_tokens: int = Field(0, exclude_if=lambda tokens: not tokens)

    @property
    def tokens(self) -> int:
        return self.input_tokens + self.output_tokens

    def plus(self, input_tokens: int, output_tokens: int, cost: Decimal | None) -> "Usage":
        """This usage and one more call."""
        return Usage(
            calls=self.calls + 1,
            input_tokens=self.input_tokens + input_tokens,
            output_tokens=self.output_tokens + output_tokens,
            cost=self.cost if cost is None else cost + (self.cost or 0),
            unpriced_tokens=self.unpriced_tokens + (input_tokens + output_tokens if cost is None else 0),
        )

    def since(self, earlier: "Usage") -> "Usage":
        return Usage(**{name: now - (getattr(earlier, name) or 0) for name, now in self if now is not None})


class Budget(Value):
    """What may still be spent. None is no limit."""

    tokens: int | None = None
    cost: Decimal | None = None

    def after(self, usage: Usage) -> "Budget":
        return Budget(
            tokens=None if self.tokens is None else self.tokens - usage.tokens,
            cost=None if self.cost is None else self.cost - budget_cost(usage.cost, usage.unpriced_tokens),
        )

    @property
    def spent(self) -> bool:
        return any(left is not None and left <= 0 for left in (self.tokens, self.cost))


class Transcript(Value):
    inputs: dict[str, Any] = {}
    drafts: tuple[Draft, ...] = ()
    rejections: tuple[Rejection, ...] = ()
    usage: Usage = Usage()
    background: Background = Field(Background(), exclude=True)
    redone_after: int = Field(0, exclude_if=lambda number: not number)
    """Drafts up to this number were written under other settings. Only the comments on them still count."""

    def draft(self, number: int) -> Draft:
        return next(draft for draft in self.drafts if draft.number == number)

    @property
    def comments(self) -> tuple[Comment, ...]:
        """Every comment so far, oldest first."""
        return tuple(comment for rejection in self.rejections for comment in rejection.comments)
