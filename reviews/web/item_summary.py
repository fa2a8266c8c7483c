"""An item as JSON, alike in the API and in exported files."""

from datetime import datetime
from typing import Any

from pydantic import BaseModel, Field

from reviews.models import Item, State


class UsageOut(BaseModel):
    calls: int = Field(description="Model calls for this item, failed ones too.")
    input_tokens: int = Field(description="Over all of its calls.")
    output_tokens: int = Field(description="Over all of its calls, thinking included.")
    cost: float | None = Field(description="US dollars; null when a price is unknown.")


class ItemSummary(BaseModel):
    id: str = Field(description="Redraft's id for the item.")
    kind: Item.Kind = Field(description="A `flag` is an action that a router proposes.")
    pipeline: str | None = Field(description="The pipeline's slug; null for a flag.")
    external_id: str | None = Field(description="Your id for the item.")
    thread: str | None = Field(description="The conversation that it belongs to.")
    version: int | None = Field(description="The number of the pipeline's version that it runs on; null for a flag.")
    inputs: dict[str, Any] = Field(description="As they were submitted.")
    metadata: dict[str, Any] = Field(description="As it was submitted.")
    priority: int = Field(description="Higher goes first.")
    state: State = Field(description="Only in `approved` is `text` approved.")
    stage: str | None = Field(description="The name of the stage that it waits in, if its pipeline has stages.")
    reason: str | None = Field(description="Why the draft went to a person: `passed` only when every critic passed it.")
    detail: str | None = Field(description="Why the item failed or is waiting.")
    revision: int | None = Field(description="The number of the draft put before the reviewer.")
    text: str | None = Field(description="That draft's text. With fields, it is those as JSON.")
    fields: dict[str, Any] | None = Field(description="That draft's fields, if it has any.")
    usage: UsageOut = Field(description="What the item has used so far.")
    created_at: datetime = Field(description="When it was submitted.")
    due_at: datetime | None = Field(description="When it becomes overdue, if its pipeline sets a time.")

    @staticmethod
    def values_of(item: Item) -> dict[str, Any]:
        return {
            "id": item.public_id,
            "pipeline": item.pipeline.slug if item.pipeline else None,
            "version": item.version.number if item.version else None,
            "revision": item.shown.number if item.shown else None,
            "text": item.shown.text if item.shown else None,
            "fields": item.shown.fields if item.shown else None,
            "usage": item.usage.model_dump(),
            **{name: getattr(item, name) or None for name in ("external_id", "thread", "stage", "reason", "detail")},
            **{
                name: getattr(item, name)
                for name in ("kind", "inputs", "metadata", "priority", "state", "created_at", "due_at")
            },
        }

    @classmethod
    def of(cls, item: Item) -> "ItemSummary":
        return cls(**cls.values_of(item))
