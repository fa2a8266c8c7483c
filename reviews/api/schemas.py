"""Request and response bodies."""

from collections.abc import Iterable
from datetime import datetime
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, field_validator, model_validator

from agents.values import Slug, Value
from reviews.engine.workflow import Submission, Submitted
from reviews.engine.workflow.deciding import MOST_COMMENTS
from reviews.models import Action, Comment, Critique, Decision, Item, Revision, State
from reviews.web.item_summary import ItemSummary
from reviews.web.record import RecordedDelivery

BATCH = 1000

FieldOut = Annotated[
    str, Field(exclude_if=lambda name: not name, description="The field that it is about; left out when there is none.")
]


ITEM_FIELDS = {
    "pipeline": "The pipeline's slug.",
    "inputs": "The values that the pipeline's prompts use, by name.",
    "external_id": "Your id for the item, unique in its pipeline.",
    "thread": "Names a conversation. New content in it cancels its open item; the same content again returns that.",
    "assignee": "The email address of the reviewer who should get it.",
    "metadata": "Comes back in the item and its webhooks. No model sees it.",
    "priority": "Higher goes first.",
    "draft": "A text of your own, which becomes revision 1.",
    "fields": "A draft of your own as named values, in place of `draft`.",
    "files": "The draft's files: path and content.",
    "report": "What the agent that made the draft says it did.",
}


def _describe(schema: dict[str, Any]) -> None:
    for name, description in ITEM_FIELDS.items():
        schema["properties"][name]["description"] = description


class ItemIn(Submission):
    model_config = ConfigDict(json_schema_extra=_describe)

    pipeline: Slug

    @model_validator(mode="before")
    @classmethod
    def _null_is_absent(cls, data: Any) -> Any:
        return {key: value for key, value in data.items() if value is not None} if isinstance(data, dict) else data

    @field_validator("external_id", "thread", mode="before")
    @classmethod
    def _number_is_text(cls, value: Any) -> Any:
        return str(value) if type(value) is int else value

    @property
    def submission(self) -> Submission:
        return Submission.model_construct(**{name: getattr(self, name) for name in Submission.model_fields})


class BatchIn(Value):
    items: list[ItemIn] = Field(min_length=1, max_length=BATCH, description="Each is the body of one `POST /items`.")


class BatchEntry(BaseModel):
    id: str = Field(description="The item's id.")
    external_id: str | None = Field(description="As it was sent.")
    state: State = Field(description="The item's state now.")
    created: bool = Field(description="False when this `external_id` was submitted before with the same content.")

    @classmethod
    def of(cls, submitted: Submitted) -> "BatchEntry":
        item, created = submitted
        return cls(id=item.public_id, external_id=item.external_id or None, state=State(item.state), created=created)


class BatchOut(BaseModel):
    results: list[BatchEntry] = Field(description="In the order sent.")


class RevisionIn(Value):
    text: str = Field("", description="The whole new draft. It may be empty only when there are `files`.")
    fields: dict[str, Any] | None = Field(None, description="All the fields of the new draft, in place of `text`.")
    files: dict[str, str] = Field({}, description="The draft's files: path and content.")
    report: dict[str, Any] = Field({}, description="What the agent says it did.")


class CommentIn(Value):
    text: str = Field(pattern=r"\S", description="What should change.")
    quote: str = Field("", description="The passage that it is about, exactly as the draft or your `text` has it.")
    start: int | None = Field(
        None, ge=0, strict=True, description="Where the quote begins, in code points. Needed if it is there twice."
    )
    field: str | None = Field(None, description="The field that it is about. `quote` and `start` are then of its text.")


class DecisionIn(Value):
    revision: int = Field(strict=True, description="The number of the draft that the decision is about.")
    action: Action = Field(description="`reject` asks for another draft; `decline` closes the item with none.")
    comment: str | None = Field(None, description="About the whole draft. A rejection needs this or `comments`.")
    comments: list[CommentIn] = Field(
        [], max_length=MOST_COMMENTS, description="If each has a quote or a field, only those are redrafted."
    )
    scope: Literal["passages", "all"] = Field("passages", description="`all` asks for a whole redraft in any case.")
    text: str | None = Field(None, description="Your edit of the draft. Exactly this text is delivered.")
    fields: dict[str, Any] | None = Field(None, description="Your edit of some fields. A redraft keeps them.")
    locked: list[str] | None = Field(
        None, description="Other fields that a redraft keeps. Left out, they are as before."
    )
    overrule_checks: bool = Field(True, description="With false, approving a `text` that fails a check is a 422.")
    approvals: int | None = Field(
        None,
        ge=0,
        description="How many approvals you have seen. If more have come and yours would be the last: 409.",
    )
    stage: str | None = Field(None, description="The stage that you mean to decide in. If it is in another: 409.")


class FindingOut(BaseModel):
    id: str = Field(description="Names the finding within its critique.")
    severity: Literal["blocking", "suggestion"] = Field(description="A `suggestion` never stops a draft.")
    quote: str = Field(description="The passage that it is about; empty for the draft as a whole.")
    problem: str = Field(description="What is wrong.")
    fix: str = Field(description="What the critic proposes; it may be empty.")
    replacement: str | None = Field(None, description="Words to put in place of the quote, if it offers any.")
    quote_found: bool = Field(description="False when the critic quoted words that the draft does not have.")
    field: FieldOut = ""


class CritiqueOut(BaseModel):
    critic: str = Field(description="The critic's slug.")
    outcome: Literal["pass", "fail", "error"] = Field(
        description="`error` means that it could not run, which is never a pass."
    )
    findings: list[FindingOut] = Field(description="What it objects to or suggests.")
    weakest_point: str = Field(description="What a model critic found weakest, even in a pass.")
    score: float | None = Field(description="Out of 10, from critics that give one.")
    error: str = Field(description="Why it could not run; otherwise empty.")
    evidence: dict[str, Any] = Field(description="What the check saw. Its keys depend on the kind of critic.")


class RevisionOut(BaseModel):
    number: int = Field(description="Counts from 1 within the item.")
    origin: Revision.Origin = Field(description="Who made it.")
    text: str = Field(description="The whole draft. With fields, it is those as JSON.")
    fields: dict[str, Any] | None = Field(description="Its fields, if it has any.")
    files: dict[str, str] = Field(description="The draft's files: path and content.")
    model: str | None = Field(description="The model that wrote it, if one did.")
    sample: bool = Field(description="Written by the demo's scripted model.")
    created_at: datetime = Field(description="When it was stored.")
    critiques: list[CritiqueOut] = Field(description="The newest answer of each critic that saw it.")

    @classmethod
    def of(cls, revision: Revision, critiques: Iterable[Critique]) -> "RevisionOut":
        return cls(
            number=revision.number,
            origin=Revision.Origin(revision.origin),
            text=revision.text,
            fields=revision.fields,
            files=revision.files,
            model=revision.model or None,
            sample=revision.is_sample,
            created_at=revision.created_at,
            critiques=[CritiqueOut.model_validate(critique.value, from_attributes=True) for critique in critiques],
        )


class CommentOut(BaseModel):
    text: str = Field(description="What the reviewer wrote.")
    quote: str = Field(description="The passage that it is about; empty for the draft as a whole.")
    start: int | None = Field(description="Where the draft has the quote, in code points, if that is known.")
    field: FieldOut = ""


class DecisionOut(BaseModel):
    action: Action = Field(description="What was decided.")
    revision: int = Field(description="The number of the draft that it is about: the edit, if the reviewer made one.")
    reviewer: str | None = Field(description="Their email address; null for an automatic approval.")
    guest: bool = Field(description="They have no account, and decided through a link.")
    stage: str | None = Field(description="The stage in which they decided, if the pipeline has stages.")
    comments: list[CommentOut] = Field(description="What they asked for.")
    scope: Literal["passages", "all"] = Field(description="`passages` when the redraft could change only those quoted.")
    effective_at: datetime = Field(description="When it took effect, after any time to undo it.")

    @classmethod
    def of(cls, decision: Decision, revision: int, comments: Iterable[Comment]) -> "DecisionOut":
        return cls(
            action=Action(decision.action),
            revision=revision,
            reviewer=decision.email,
            guest=decision.guest is not None,
            stage=decision.stage or None,
            comments=[CommentOut.model_validate(each, from_attributes=True) for each in comments],
            scope="passages" if decision.scoped else "all",
            effective_at=decision.effective_at,
        )


class ItemOut(ItemSummary):
    revisions: list[RevisionOut] = Field(description="Every draft, oldest first.")
    decisions: list[DecisionOut] = Field(description="Those that have taken effect, oldest first.")
    deliveries: list[RecordedDelivery] = Field(description="Of its approval; empty until it is approved.")

    @classmethod
    def of(cls, item: Item) -> "ItemOut":
        standing = item.decisions.standing().with_people()
        decisions = [decision for decision in standing if decision.pk != item.pending_id]
        # Revisions first: one that is stored meanwhile must not be shown without its critiques.
        revisions = list(item.revisions.all())
        critiques = Critique.objects.standing_by_revision(item) if revisions else {}
        comments = Comment.objects.by_decision(item) if decisions else {}
        numbers = {revision.pk: revision.number for revision in revisions}
        return cls(
            **cls.values_of(item),
            revisions=[RevisionOut.of(revision, critiques[revision.pk].values()) for revision in revisions],
            decisions=[DecisionOut.of(each, numbers[each.result_id], comments[each.pk]) for each in decisions],
            deliveries=RecordedDelivery.all_of(item),
        )


class ItemPage(BaseModel):
    results: list[ItemSummary] = Field(description="Newest first.")
    next: str | None = Field(description="The cursor of the next page.")
