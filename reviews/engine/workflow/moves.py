"""The lock on an item, and the moves that transitions are made of."""

from collections.abc import Iterable
from datetime import timedelta
from typing import Any, NewType

from django.utils import timezone

from agents import transcript
from reviews.core.errors import Conflict, NotFound
from reviews.core.event_types import EventType
from reviews.engine import events
from reviews.models import (
    CLOSED,
    Critique,
    Decision,
    Item,
    Membership,
    Reason,
    Revision,
    SearchText,
    State,
    User,
    statements,
)
from reviews.models.search import searchable

from .stages import SignOff, Stage, barred, people_of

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
        raise Conflict(f"This item {state}. {item.detail if item.state == State.CANCELLED else ''}".strip())
    shown = item.shown.number if item.shown else 0
    if revision is not None and revision != shown:
        raise Conflict(f"Draft {revision} is not the one under review; draft {shown} is.", field="revision")


def update(item: LockedItem, **changes: Any) -> None:
    for name, value in changes.items():
        setattr(item, name, value)
    item.save(update_fields=[*changes, "updated_at"])
    if shown := changes.get("shown"):
        SearchText.objects.filter(item=item).update(text=searchable(item, shown.plain_text))
    if changes.keys() & {"shown", "state"}:
        follow_stages(item)


def follow_stages(item: LockedItem) -> None:
    """Put the item in the first stage that its draft has not passed. Call it whenever approvals or links change."""
    if not item.spec.collects_approvals:
        return
    sign_off = SignOff.of(item, with_pending=False) if item.state == State.IN_REVIEW else None
    stage = sign_off.current if sign_off else None
    name = stage.spec.name if stage else ""
    changes: dict[str, Any] = {"missing": 1, "barred": "", "with_guest": False}
    if sign_off and stage:
        with_guest = stage.spec.guest and _is_with_guests(item, stage)
        changes = {"missing": stage.missing, "barred": barred(item, stage, sign_off), "with_guest": with_guest}
    if name != item.stage:
        changes |= {"stage": name, **(_entering(item, stage) if item.is_open else {})}
    if any(getattr(item, key) != value for key, value in changes.items()):
        update(item, **changes)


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
    events.record(EventType.ITEM_READY, item, actor=actor, revision=revision.number, reason=reason, **stage_of(item))


def stage_of(record: Item | Decision) -> dict[str, str]:
    """For an event's data, which names a stage only in a pipeline that has some."""
    return {"stage": record.stage} if record.stage else {}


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


def _entering(item: Item, stage: Stage | None) -> dict[str, Any]:
    """A stage's due time runs from now, and never beyond the item's own. An assignment that does not fit ends."""
    now = timezone.now()
    terms = ((item.created_at, item.spec.due_minutes), (now, stage and stage.spec.due_minutes))
    due_at = min((start + timedelta(minutes=minutes) for start, minutes in terms if minutes), default=None)
    # An escalation is about one stage's decision, and gives the admins no say in another.
    # One that a new item has taken over from its thread holds for its first stage.
    changes: dict[str, Any] = {
        "escalated": item.escalated and not item.stage,
        "due_at": due_at,
        "overdue": item.overdue and due_at is not None and due_at <= now,
    }
    if stage and item.assignee and item.pipeline:
        people = people_of(stage.spec.name, item.spec, item.pipeline.version.spec)
        if people and item.assignee.email.lower() not in people:
            changes["assignee"] = None
    return changes


def _is_with_guests(item: Item, stage: Stage) -> bool:
    links = list(item.guest_links.live().filter(stage=stage.spec.name))
    asked = {link.email for link in links if link.sent_for_id == item.shown_id}
    unanswered = asked - {approval.email for approval in stage.approvals}
    return len(unanswered) >= stage.missing and not item.guest_links.objecting().exists()


def _require_team(member: Membership, item: Item) -> None:
    if item.team_id != member.team_id:
        raise NotFound("There is no such item.")
