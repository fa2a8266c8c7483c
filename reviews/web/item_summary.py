"""An item as JSON, alike in the API and in exported files."""

from datetime import datetime
from typing import Any

from pydantic import BaseModel, Field

from reviews.models import Item, State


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
