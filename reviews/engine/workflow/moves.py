"""The lock on an item, and the moves that transitions are made of."""

from collections.abc import Iterable
from typing import Any, NewType

from django.utils import timezone

from agents import transcript
from reviews.core.errors import Conflict, NotFound
from reviews.core.event_types import EventType
from reviews.engine import events
from reviews.models import CLOSED, Critique, Item, Membership, Reason, Revision, SearchText, State, User, statements
from reviews.models.search import searchable

LockedItem = NewType("LockedItem", Item)
"""An item that was read under its row lock, in the transaction that is still open. Only such an item may be changed."""


def lock(item_id: int) -> LockedItem:
    # `shown` and `pending` are not joined: after waiting for the lock, PostgreSQL rereads the row but not its joins.
    return LockedItem(Item.objects.with_versions().select_for_update(of=["self"], no_key=True).get(pk=item_id))


def lock_again(known: Item) -> LockedItem:
    """A quicker `lock`, which keeps the team, pipeline and versions that were read with `known` if they still hold."""
    item: Any = statements.lock_item(known.pk)
    pipeline = known.pipeline
    assert pipeline
    stamp = (known.version_id, pipeline.current_id, pipeline.paused)
    if item and (item.version_id, item.pipeline_current_id, item.pipeline_paused) == stamp:
        item.pipeline, item.version = pipeline, known.version
    else:
        item = lock(known.pk)
    item.team = known.team
    return LockedItem(item)


def lock_for(member: Membership, item: Item) -> LockedItem:
    _require_team(member, item)
    return lock(item.pk)


def read_for(member: Membership, item: Item) -> Item:
    """The item as it is now, for slow work that comes before its lock."""
    _require_team(member, item)
    return Item.objects.with_versions().select_related("shown").get(pk=item.pk)


def expect(item: LockedItem, *states: State, revision: int | None = None) -> None:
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


def update(item: LockedItem, **changes: Any) -> None:
    for name, value in changes.items():
        setattr(item, name, value)
    item.save(update_fields=[*changes, "updated_at"])
    if shown := changes.get("shown"):
        SearchText.objects.filter(item=item).update(text=searchable(item, shown.plain_text))


def move(item: LockedItem, state: State, **changes: Any) -> None:
    """Enter a state, dropping what belonged to the last one."""
    cleared: dict[str, Any] = {"reason": "", "detail": "", "pending": None, "claimed_by": None, "claimed_until": None}
    if state in CLOSED:
        cleared |= {"reason": item.reason, "returns_to": None, "closed_at": timezone.now()}
    update(item, state=state, **cleared | changes)


def present(item: LockedItem, revision: Revision, reason: str, *, actor: User | None = None, **changes: Any) -> None:
    """Put a draft before the reviewers."""
    if item.queued_at:
        forget_skips(item)
    move(item, State.IN_REVIEW, shown=revision, reason=Reason(reason), queued_at=timezone.now(), **changes)
    events.record(EventType.ITEM_READY, item, actor=actor, revision=revision.number, reason=reason)


def forget_skips(item: LockedItem) -> None:
    """A skip says "not this, not now". It ends when the item comes with a new draft or is handed to someone."""
    item.visits.exclude(skipped_at=None).update(skipped_at=None)


def add_revision(item: LockedItem, content: transcript.Content, **fields: Any) -> Revision:
    number = item.revisions.latest_number() + 1
    return Revision.objects.create(item=item, number=number, **dict(content), **fields)


def store_critiques(item: LockedItem, revision: Revision, critiques: Iterable[transcript.Critique]) -> None:
    versions = item.pinned.critic_versions
    Critique.objects.bulk_create(
        Critique(revision=revision, critic_version=versions.get(critique.critic), **critique.model_dump(mode="json"))
        for critique in critiques
    )


def _require_team(member: Membership, item: Item) -> None:
    if item.team_id != member.team_id:
        raise NotFound("There is no such item.")
