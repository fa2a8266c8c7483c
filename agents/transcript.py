"""Everything that has happened to one item, as frozen values."""

import hashlib
from decimal import Decimal
from typing import Any, Literal

from pydantic import Field

from .passages import Span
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

    @property
    def id(self) -> str:
        """The same for the same finding, so that what reviewers say of it can be stored apart."""
        return hashlib.sha256(f"{self.severity}\0{self.quote}\0{self.problem}".encode()).hexdigest()[:12]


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

    @property
    def content(self) -> "Content":
        """This part alone of a value that has more, such as a `Draft`."""
        return Content.model_construct(**{name: getattr(self, name) for name in Content.model_fields})

    @property
    def full_text(self) -> str:
        """The text and then each file."""
        return "\n".join((self.text, *self.files.values()))

    @property
    def is_empty(self) -> bool:
        return not (self.text.strip() or self.files)

    def edited(self, text: str) -> "Content":
        """With a person's text. The files stay; the report does not, since it was about another text."""
        return Content(text=text, files=self.files)


class Draft(Content):
    number: int
    origin: Origin = "model"
    purpose: Purpose = "first"
    """Why the writer was asked for it. A `redraft` answers a person's rejection; a `rewrite` answers critics."""
    parent: int | None = None
    scope: tuple[Span, ...] = ()
    """After a scoped rejection, where its passages now stand. The rest is the rejected draft's, to the character."""
    critiques: tuple[Critique, ...] = ()
    """At most one for each critic."""


class Comment(Value):
    text: str
    quote: str = ""
    start: int | None = Field(None, exclude_if=lambda start: start is None)
    """Where the quote begins in the rejected draft, in code points. A quote that is there only once needs none."""


class Rejection(Value):
    draft: int
    """The number of the draft that was rejected, which is the base of the redraft."""
    latest: int
    """The number of the newest draft at that time. Later drafts belong to the new allowance of rewrites."""
    comments: tuple[Comment, ...]
    scoped: bool = False
    """Only the passages that the comments quote may change."""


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

    def draft(self, number: int) -> Draft:
        return next(draft for draft in self.drafts if draft.number == number)

    @property
    def comments(self) -> tuple[Comment, ...]:
        """Every comment so far, oldest first."""
        return tuple(comment for rejection in self.rejections for comment in rejection.comments)
