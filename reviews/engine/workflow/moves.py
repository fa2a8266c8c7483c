"""The moves that transitions are made of. Each expects a locked item."""

from collections.abc import Iterable
from typing import Any

from django.db.models import QuerySet
from django.utils import timezone

from agents import transcript
from reviews.core.errors import Conflict, NotFound
from reviews.core.event_types import EventType
from reviews.engine import events
from reviews.models import (
    CLOSED,
    Critique,
    Item,
    Membership,
    Reason,
    Revision,
    SearchText,
    State,
    User,
    compiled,
    records,
    writing,
)
from reviews.models.search import searchable


def lock(item_id: int) -> Item:
    item = records.item(item_id, locked=True)
    if item.shown_id:
        item.shown = records.revision_by_id(item.shown_id)
    return item


def lock_for(member: Membership, item: Item) -> Item:
    if item.team_id != member.team_id:
        raise NotFound("There is no such item.")
    return lock(item.pk)


def expect(item: Item, *states: State, revision: int | None = None) -> None:
    """Refuse unless the item is in one of `states`, with no decision pending, and showing `revision` if given."""
    if item.pending:
        raise Conflict(f"{item.pending.reviewer} has just decided on this item.")
    if item.state not in states:
        already = "already " if item.state in CLOSED else ""
        state = "has failed" if item.state == State.FAILED else f"is {already}{State(item.state).label.lower()}"
        raise Conflict(f"This item {state}.")
    shown = item.shown.number if item.shown else 0
    if revision is not None and revision != shown:
        raise Conflict(f"Draft {revision} is not the one under review; draft {shown} is.", field="revision")


def update(item: Item, **changes: Any) -> None:
    writing.change(item, **changes)
    if shown := changes.get("shown"):
        _set_search_text(item.pk, searchable(item, shown.text))


@compiled.update
def _set_search_text(item: int, text: str) -> tuple[QuerySet[SearchText], dict[str, Any]]:
    return SearchText.objects.filter(item=item), {"text": text}


def move(item: Item, state: State, **changes: Any) -> None:
    """Enter a state, dropping what belonged to the last one."""
    cleared = {"reason": "", "detail": "", "pending": None, "claimed_by": None, "claimed_until": None}
    if state in CLOSED:
        cleared |= {"reason": item.reason, "returns_to": None, "closed_at": timezone.now()}  # type: ignore[dict-item]
    update(item, state=state, **cleared | changes)


def present(item: Item, revision: Revision, reason: str, *, actor: User | None = None, **changes: Any) -> None:
    """Put a draft before the reviewers."""
    move(item, State.IN_REVIEW, shown=revision, reason=Reason(reason), queued_at=timezone.now(), **changes)
    events.record(EventType.ITEM_READY, item, actor=actor, revision=revision.number, reason=reason)


def add_revision(item: Item, **fields: Any) -> Revision:
    return writing.insert(Revision(item=item, number=records.latest_number(item.pk) + 1, **fields))


def store_critiques(item: Item, revision: Revision, critiques: Iterable[transcript.Critique]) -> None:
    versions = item.pinned.critic_versions
    rows = [
        Critique(revision=revision, critic_version=versions.get(critique.critic), **critique.model_dump(mode="json"))
        for critique in critiques
    ]
    writing.insert_all(rows)
