"""Conversations: only the newest item of a thread stays open, so that nobody answers an outdated message."""

from collections.abc import Iterable

from reviews.core.event_types import EventType
from reviews.engine import events
from reviews.models import OPEN, Decision, GuestLink, Item, Note, Revision, State
from reviews.models.review import UnsentEdit

from .moves import LockedItem, lock, move, update

SUPERSEDED = "A newer message in its thread has replaced it."


def newer_than(item: Item) -> Item | None:
    """The newest item of its thread, unless that is itself."""
    return Item.objects.in_thread(item.pipeline_id, item.thread).filter(pk__gt=item.pk).first() if item.thread else None


def continues_peoples_work(item: Item) -> bool:
    """Whether anyone has worked on an item of its thread since the thread's last answer, or had it open."""
    if item.returns_to_id:
        return True
    earlier = Item.objects.in_thread(item.pipeline_id, item.thread).filter(pk__lt=item.pk)
    answered = earlier.filter(state__in=(State.APPROVED, State.DECLINED)).values_list("pk", flat=True).first()
    replaced = earlier.filter(pk__gt=answered or 0)
    if not replaced.exists():
        return False
    signs = (
        Decision.objects.filter(item__in=replaced),
        Revision.objects.filter(item__in=replaced, origin=Revision.Origin.HUMAN),
        UnsentEdit.objects.filter(item__in=replaced),
        Note.objects.filter(item__in=replaced),
        GuestLink.objects.filter(item__in=replaced),
    )
    return any(sign.exists() for sign in signs)


def supersede(new: Iterable[Item]) -> None:
    """Close what these new items replace. The caller holds their pipeline's lock."""
    for item in {each.thread: each for each in new if each.thread}.values():
        older = Item.objects.in_thread(item.pipeline_id, item.thread).filter(state__in=OPEN, pk__lt=item.pk)
        for pk in sorted(older.values_list("pk", flat=True)):
            old = lock(pk)
            if holder := old.claimed_by_id or old.returns_to_id:
                update(LockedItem(item), returns_to_id=holder)
            if old.assignee_id and not item.assignee_id:
                update(LockedItem(item), assignee_id=old.assignee_id)
            _pass_on_escalation(old, LockedItem(item))
            close_if_outdated(old)


def close_if_outdated(item: LockedItem) -> None:
    """A decision in its undo window goes ahead. Call this again when that window ends, one way or the other."""
    if item.is_open and not item.pending_id and (newer := newer_than(item)):
        item.steps.all().delete()
        move(item, State.CANCELLED, detail=SUPERSEDED)
        events.record(EventType.ITEM_CANCELLED, item, superseded_by=newer.public_id)
        if item.escalated:
            # The decision whose window has ended may be what escalated it.
            _pass_on_escalation(item, lock(newer.pk))


def _pass_on_escalation(old: LockedItem, new: LockedItem) -> None:
    if old.escalated and new.is_open and not new.escalated:
        people = {"assignee_id": old.assignee_id, "returns_to_id": old.claimed_by_id or old.returns_to_id}
        update(new, escalated=True, claimed_by=None, claimed_until=None, **people)
        events.record(EventType.ITEM_ESCALATED, new, note="It replaces an item that was escalated.", passed_on=True)
