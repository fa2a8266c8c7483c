"""What is measured of each of an item's two drafts, and the record of what happened to the old one."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from agents.transcript import Comment, Content, Draft
from agents.values import Value
from agents.words import similarity
from reviews.core.event_types import EventType
from reviews.engine.workflow.transcripts import transcript_of
from reviews.models import Item, ModelCall, State


class Side(Value):
    draft: Content | None = None
    """The one that a person was, or would be, shown first. None when the writer failed."""
    error: str = ""
    first_passes: bool = False
    passes: bool = False
    distance: float | None = None
    """From 0 to 1: the share of words and signs that differ from the approved text. None with no such text."""
    comments: list[tuple[str, bool]] = []
    """What reviewers asked of the old draft, each with whether this one does it."""
    cost: float | None = None
    seconds: float = 0


@dataclass
class Past:
    """An item's first round under its last version, and what people made of it."""

    first: Draft
    shown: Draft
    approved: Content | None
    comments: tuple[Comment, ...]
    calls: list[ModelCall]

    @classmethod
    def of(cls, item: Item) -> Self:
        transcript, start = transcript_of(item), item.redone_after
        drafts = [draft for draft in transcript.drafts if draft.number > start]
        ready = item.events.filter(type=EventType.ITEM_READY, data__revision__gt=start).earliest("id")
        written = [draft for draft in drafts if draft.origin == "model" and draft.number <= ready.data["revision"]]
        calls = item.model_calls.filter(purpose__in=["write", "check"], revision_number__gt=start)
        rejections = [each for each in transcript.rejections if each.latest > start]
        return cls(
            first=drafts[0],
            shown=written[-1],
            approved=item.shown.content if item.shown and item.state == State.APPROVED else None,
            comments=rejections[0].comments if rejections else (),
            calls=list(calls.filter(created_at__lte=ready.created_at).defer("messages", "reply")),
        )

    def side(self, draft: Content | None, calls: Sequence[ModelCall], **verdicts: object) -> Side:
        answered = [call for call in calls if not call.error]
        text = draft.full_text if draft else ""
        return Side.model_validate(
            {
                "draft": draft and draft.content,
                "distance": 1 - similarity(text, self.approved.full_text) if self.approved else None,
                "cost": None if any(call.cost is None for call in answered) else sum(c.cost or 0 for c in calls),
                "seconds": sum(call.latency_ms for call in calls) / 1000,
                **verdicts,
            }
        )
