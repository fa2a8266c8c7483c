"""Transitions that decide nothing about a draft: cancel, retry, assign, escalate, overdue."""

from contextlib import suppress

from django.db import transaction
from django.utils import timezone

from reviews.core import limits
from reviews.core.errors import Conflict, Invalid
from reviews.core.event_types import EventType
from reviews.engine import events
from reviews.models import OPEN, Critique, Item, Membership, Reason, State

from . import notes
from .drafting import resume
from .editing import add_copy
from .eligibility import Eligibility, require_assigner, require_handler, require_reviewer
from .moves import expect, forget_skips, lock, lock_for, move, present, store_critiques, update


@transaction.atomic
def cancel(member: Membership, item: Item, *, revision: int | None = None) -> Item:
    """A model call in flight is ended, and logged with what it had used."""
    item = lock_for(member, item)
    require_handler(member, item)
    expect(item, *OPEN, revision=revision)
    item.steps.all().delete()
    move(item, State.CANCELLED)
    events.record(EventType.ITEM_CANCELLED, item, actor=member.user)
    return item


@transaction.atomic
def retry(member: Membership, item: Item, *, revision: int | None = None) -> Item:
    """Go on from where a failed item stopped, or run again the critics that could not run."""
    item = lock_for(member, item)
    if item.state == State.IN_REVIEW:
        return recheck(member, item, revision=revision)
    require_handler(member, item)
    expect(item, State.FAILED, revision=revision)
    resume(item, actor=member.user)
    return item


@transaction.atomic
def recheck(member: Membership, item: Item, *, revision: int | None = None) -> Item:
    """Run the critics that gave an error on the shown draft, or never saw it."""
    item = lock_for(member, item)
    require_handler(member, item)
    expect(item, State.IN_REVIEW, revision=revision)
    if not can_recheck(item):
        raise Conflict("There is nothing to run again on this draft.")
    if item.shown and item.shown.number != item.revisions.latest_number():
        # The loop checks only the newest draft, and the best one may be older.
        add_copy(item, member.user, item.shown)
    if item.shown and item.shown.edited and item.shown.author_id == member.user_id:
        update(item, returns_to=member.user)
    resume(item, actor=member.user)
    return item


@transaction.atomic
def take_unchecked(member: Membership, item: Item, *, revision: int | None = None) -> Item:
    """Bring a draft that waits for its critics to review. They count as not run, so it has not passed."""
    item = lock_for(member, item)
    require_reviewer(member, item)
    expect(item, State.CHECKING, revision=revision)
    item.steps.all().delete()
    draft = item.revisions.latest("number")
    answers = draft.standing_critiques
    missing = [critic for critic in item.pinned.recipe.checks if critic.slug not in answers]
    store_critiques(item, draft, [critic.error("A reviewer took the draft without this check.") for critic in missing])
    has_failed = any(critique.outcome == Critique.Outcome.FAIL for critique in answers.values())
    reason = Reason.CHECKS_FAILED if has_failed else Reason.CRITIC_ERROR
    present(item, item.revisions.get(pk=draft.pk), reason, actor=member.user)
    return item


def can_recheck(item: Item) -> bool:
    if not (item.shown and item.version) or item.reason in (Reason.BUDGET, Reason.REJECTIONS_USED):
        return False
    answered = {c.critic for c in item.shown.standing_critiques.values() if c.outcome != Critique.Outcome.ERROR}
    expected = {critic.slug for critic in item.version.recipe.checks} | item.shown.standing_critiques.keys()
    return bool(expected - answered)


@transaction.atomic
def assign(
    member: Membership, item: Item, *, to: Membership | None, note: str = "", revision: int | None = None
) -> Item:
    """Reserve the item's place in the queue for one person, or with None for everybody again."""
    item = lock_for(member, item)
    require_assigner(member, item)
    expect(item, *OPEN, revision=revision)
    refusal = Eligibility(to, item).assignment_refusal if to else ""
    if refusal:
        raise Invalid(refusal, field="assignee")
    if to:
        forget_skips(item)
    update(item, assignee=to.user if to else None, claimed_by=None, claimed_until=None)
    events.record(EventType.ITEM_ASSIGNED, item, actor=member.user, to=to.user.email if to else None)
    if note.strip():
        notes.add(member, item, note, also_for=[to] if to else [])
    return item


@transaction.atomic
def escalate(member: Membership, item: Item, *, note: str = "", revision: int | None = None) -> Item:
    """Hand the item to the admins."""
    item = lock_for(member, item)
    require_reviewer(member, item)
    limits.check(note, field="note", limit=limits.COMMENT)
    expect(item, State.IN_REVIEW, revision=revision)
    forget_skips(item)
    update(item, escalated=True, assignee=None, returns_to=None, claimed_by=None, claimed_until=None)
    events.record(EventType.ITEM_ESCALATED, item, actor=member.user, note=note)
    return item


def mark_overdue() -> None:
    late = Item.objects.filter(overdue=False, closed_at=None, due_at__lte=timezone.now())
    for pk in list(late.values_list("pk", flat=True)[:500]):
        with suppress(Item.DoesNotExist), transaction.atomic():
            item = lock(pk)
            # A redo or its next stage may have given it more time meanwhile.
            if item.is_open and not item.overdue and item.due_at and item.due_at <= timezone.now():
                update(item, overdue=True)
                events.record(EventType.ITEM_OVERDUE, item, due_at=item.due_at.isoformat())
