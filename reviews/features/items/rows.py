"""What the Items page says of each item."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from django.db.models import QuerySet
from django.urls import reverse
from django.utils import timezone

from reviews.models import CLOSED, Item, Reason, State
from reviews.web.item_filter import ItemFilter

_COLUMNS = (
    "public_id", "title", "external_id", "pipeline_id", "state", "reason", "detail", "priority", "escalated", "overdue",
    "assignee_id", "claimed_by_id", "claimed_until", "created_at", "shown__number", "pending__action", "stuck_since",
    "shown_id", "version__config__approvals", "stage", "with_guest",
)  # fmt: skip
_STATE_TONES = {"approved": "pass", "failed": "fail", "in_review": "info", "awaiting_revision": "warn"}
_REASON_TONES = {"passed": "pass", "unchecked": "", "edited": "", "flagged": "warn", "critic_error": "warn"}
_DECIDING = {"approve": "Being approved", "reject": "Being rejected", "decline": "Being declined"}
_STATES = dict(State.choices)
_REASONS = dict(Reason.choices)


@dataclass
class Row:
    choice: str
    """The checkbox's value: the id, the number of the draft shown, and any stage. Empty for a closed item."""
    url: str
    title: str
    about: str
    marks: list[str]
    state: str
    state_tone: str
    note: str
    note_tone: str
    person: str
    created_at: datetime


def columns(items: QuerySet[Item]) -> QuerySet[Item, Any]:
    """Only what a row needs: inputs and drafts can be a megabyte each."""
    return items.values_list(*_COLUMNS, named=True)


def fingerprint(found: Iterable[Any]) -> str:
    """Changes when a page would list other items, or one in another state or with another draft."""
    facts = [
        (
            item.public_id,
            item.state,
            item.reason,
            item.shown__number,
            item.pending__action,
            item.assignee_id,
            item.stage,
        )
        for item in found
    ]
    return hashlib.sha256(repr(facts).encode()).hexdigest()[:16]


def rows(found: Iterable[Any], item_filter: ItemFilter) -> list[Row]:
    pipelines = {pipeline.pk: pipeline.name for pipeline in item_filter.pipelines.values()}
    names = {member.user_id: str(member.user) for member in item_filter.members.values()}
    now = timezone.now()
    return [_row(item, pipelines, names, now) for item in found]


def _row(item: Any, pipelines: dict[int, str], names: dict[int, str], now: datetime) -> Row:
    is_open = item.state not in CLOSED
    about = [pipelines.get(item.pipeline_id, "Flagged action"), item.external_id]
    if is_open and item.priority:
        about.append(f"priority {item.priority}")
    person = names.get(item.assignee_id, "")
    if item.claimed_until and item.claimed_until > now and item.claimed_by_id in names:
        person = f"{names[item.claimed_by_id]} is reviewing"
    marks = []
    if is_open and item.overdue:
        marks.append("Overdue")
    if is_open and item.escalated:
        marks.append("Escalated")
    if is_open and item.stuck_since:
        marks.append("Stuck")
    if item.with_guest:
        marks.append("With a guest")
    choice = f"{item.public_id}:{item.shown__number or 0}"
    if item.stage:
        choice += f":{item.stage}"
    return Row(
        choice=choice if is_open else "",
        url=reverse("item", args=[item.public_id]),
        title=item.title,
        about=" · ".join(filter(None, about)),
        marks=marks,
        state=_state(item),
        state_tone="" if item.pending__action else _STATE_TONES.get(item.state, ""),
        note=str(_REASONS.get(item.reason, item.detail[:160])),
        note_tone=_REASON_TONES.get(item.reason, "fail") if item.reason and is_open else "",
        person=person,
        created_at=item.created_at,
    )


def _state(item: Any) -> str:
    if item.pending__action == "approve" and (item.stage or (item.version__config__approvals or 1) > 1):
        return "Getting an approval"
    if item.stage and not item.pending__action:
        return f"In review: {item.stage}"
    return _DECIDING.get(item.pending__action) or str(_STATES[item.state])
