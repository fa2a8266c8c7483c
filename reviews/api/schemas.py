"""Request and response bodies."""

from datetime import datetime
from typing import Any, Literal

from pydantic import BaseModel, Field, field_validator, model_validator

from agents.values import Slug, Value

from ..models import Action, Decision, Item, Revision, State
from ..workflow import Submission


class ItemIn(Submission):
    pipeline: Slug

    @model_validator(mode="before")
    @classmethod
    def _null_is_absent(cls, data: Any) -> Any:
        return {key: value for key, value in data.items() if value is not None} if isinstance(data, dict) else data

    @field_validator("external_id", mode="before")
    @classmethod
    def _number_is_text(cls, value: Any) -> Any:
        return str(value) if type(value) is int else value

    @property
    def submission(self) -> Submission:
        return Submission.model_construct(**{name: getattr(self, name) for name in Submission.model_fields})


class DecisionIn(Value):
    revision: int = Field(strict=True, description="The number of the draft that the decision is about.")
    action: Action
    comment: str | None = Field(None, description="Required to reject; it reaches the writer.")
    text: str | None = Field(None, description="Your edit of the draft. Exactly this text is delivered.")


class FindingOut(BaseModel):
    id: str
    severity: Literal["blocking", "suggestion"]
    quote: str
    problem: str
    fix: str
    quote_found: bool


class CritiqueOut(BaseModel):
    critic: str
    outcome: Literal["pass", "fail", "error"]
    findings: list[FindingOut]
    weakest_point: str
    score: float | None
    error: str
    evidence: dict[str, Any]


class RevisionOut(BaseModel):
    number: int
    origin: Revision.Origin
    text: str
    files: dict[str, str]
    model: str | None
    sample: bool = Field(description="Written by the demo's scripted model.")
    created_at: datetime
    critiques: list[CritiqueOut]

    @classmethod
    def of(cls, revision: Revision) -> "RevisionOut":
        critiques = [critique.value for critique in revision.standing_critiques.values()]
        return cls(
            number=revision.number,
            origin=Revision.Origin(revision.origin),
            text=revision.text,
            files=revision.files,
            model=revision.model or None,
            sample=revision.is_sample,
            created_at=revision.created_at,
            critiques=[CritiqueOut.model_validate(critique, from_attributes=True) for critique in critiques],
        )


class CommentOut(BaseModel):
    text: str
    quote: str


class DecisionOut(BaseModel):
    action: Action
    revision: int
    reviewer: str | None
    comments: list[CommentOut]
    effective_at: datetime

    @classmethod
    def of(cls, decision: Decision) -> "DecisionOut":
        return cls(
            action=Action(decision.action),
            revision=decision.result.number,
            reviewer=decision.reviewer.email if decision.reviewer else None,
            comments=[CommentOut(text=comment.text, quote=comment.quote) for comment in decision.comments.all()],
            effective_at=decision.effective_at,
        )


class UsageOut(BaseModel):
    calls: int
    input_tokens: int
    output_tokens: int
    cost: float | None = Field(description="US dollars; null when a price is unknown.")


class ItemSummary(BaseModel):
    id: str
    kind: Item.Kind
    pipeline: str | None
    external_id: str | None
    inputs: dict[str, Any]
    metadata: dict[str, Any]
    priority: int
    state: State
    reason: str | None
    detail: str | None = Field(description="Why the item failed or is waiting.")
    revision: int | None = Field(description="The number of the draft put before the reviewer.")
    text: str | None
    usage: UsageOut
    created_at: datetime
    due_at: datetime | None

    @staticmethod
    def values_of(item: Item) -> dict[str, Any]:
        return {
            "id": item.public_id,
            "pipeline": item.pipeline.slug if item.pipeline else None,
            "revision": item.shown.number if item.shown else None,
            "text": item.shown.text if item.shown else None,
            "usage": item.usage.model_dump(),
            **{name: getattr(item, name) or None for name in ("external_id", "reason", "detail")},
            **{
                name: getattr(item, name)
                for name in ("kind", "inputs", "metadata", "priority", "state", "created_at", "due_at")
            },
        }

    @classmethod
    def of(cls, item: Item) -> "ItemSummary":
        return cls(**cls.values_of(item))


class ItemOut(ItemSummary):
    revisions: list[RevisionOut]
    decisions: list[DecisionOut] = Field(description="Those that have taken effect, oldest first.")

    @classmethod
    def of(cls, item: Item) -> "ItemOut":
        decisions = item.decisions.standing().exclude(pk=item.pending_id or 0).select_related("result", "reviewer")
        return cls(
            **cls.values_of(item),
            revisions=[RevisionOut.of(revision) for revision in item.revisions.prefetch_related("critiques")],
            decisions=[DecisionOut.of(decision) for decision in decisions.prefetch_related("comments")],
        )


class ItemPage(BaseModel):
    results: list[ItemSummary]
    next: str | None = Field(description="The cursor of the next page.")
