"""Drafting an item again on its pipeline's current version. It keeps its id, its history and its comments."""

from datetime import timedelta
from typing import Any

from django.db import transaction
from django.db.models import Exists, F, OuterRef, Q
from django.utils import timezone

from agents.transcript import Content
from reviews.core.errors import Conflict, Missing, Problem, Refused, path
from reviews.core.event_types import EventType
from reviews.engine import events
from reviews.engine.steps import queue
from reviews.models import OPEN, Action, Decision, GuestLink, Item, Membership, PipelineVersion, Revision, Role, State
from reviews.models.insights import Candidate
from reviews.models.knowledge import Lookup
from reviews.models.review import UnsentEdit

from . import item_steps, threads
from .eligibility import require, require_reviewer
from .formats import submitted_draft
from .moves import LockedItem, add_revision, expect, lock_for, move
from .submitting import lock_pipeline, missing_inputs

REDOABLE = (*OPEN, State.CANCELLED)
TOUCHED = "A person has edited or approved it, or has it open."


class Touched(Conflict):
    """A person has edited the item or has it open, and the caller asked to leave such items alone."""


@transaction.atomic
def redo(
    member: Membership,
    item: Item,
    *,
    revision: int | None = None,
    spare_touched: bool = False,
    revive: bool = True,
    group: str = "",
) -> Item:
    """A draft that was handed in is checked again, not replaced.

    Without `revive` a cancelled item is refused. With a `group`, its step takes turns with the team's other work.
    """
    require(member, Role.REVIEWER)
    # The pipeline before the item, as when a message is submitted. An item's thread and pipeline never change.
    if item.thread and item.pipeline:
        lock_pipeline(item.pipeline)
    item = lock_for(member, item)
    if not member.is_admin:
        require_reviewer(member, item)
    expect(item, *(REDOABLE if revive else OPEN), revision=revision)
    version = require_redoable(item)
    if spare_touched and Item.objects.filter(is_touched(), pk=item.pk).exists():
        raise Touched(TOUCHED)
    handed_in = _handed_in(item, version)

    item.steps.all().delete()
    Candidate.objects.filter(item=item, missed=None).delete()
    Lookup.objects.filter(item=item).delete()
    changes = _new_start(item, version)
    left_behind = {"old_version": item.pinned.number, "last_draft": changes["redone_after"]}
    item.spec = version.spec  # A cached property, which still holds the old version's.
    if handed_in:
        content, maker = handed_in
        move(item, State.CHECKING, **changes)
        add_revision(item, content, **maker)
    else:
        move(item, State.DRAFTING if version.spec.writer else State.AWAITING_REVISION, **changes)
    events.record(EventType.ITEM_REDONE, item, actor=member.user, version=version.number, **left_behind)
    if item.state != State.AWAITING_REVISION:
        queue.enqueue_all([item_steps.build(item_steps.DRAFT, item, group=group)])
    return item


def require_redoable(item: Item) -> PipelineVersion:
    """The version that the item would be redone on."""
    pipeline = item.pipeline
    if pipeline is None:
        raise Conflict("A flagged action can only be approved or declined.")
    if pipeline.archived and not item.is_open:
        raise Conflict(f"The pipeline “{pipeline}” is archived.")
    if not item.is_open and threads.newer_than(item):
        raise Conflict(threads.SUPERSEDED)
    if missing := missing_inputs(pipeline.version.inputs, item.inputs):
        message = "The current version needs the input “{}”, which this item lacks."
        raise Missing.of([Problem(path(["inputs", name]), message.format(name)) for name in missing])
    return pipeline.version


def is_touched() -> Q:
    """For items that a person has edited, typed on, approved or sent to a guest, or has open."""
    by_hand = Revision.objects.filter(origin__in=(Revision.Origin.HUMAN, Revision.Origin.RESTORED))
    edits = by_hand.filter(item=OuterRef("pk"), number__gt=F("item__redone_after"))
    typed = UnsentEdit.objects.filter(item=OuterRef("pk"))
    signed = Decision.objects.approvals().filter(item=OuterRef("pk"))
    sent = GuestLink.objects.live().filter(item=OuterRef("pk"), sent_for=OuterRef("shown"))
    return (
        Q(Exists(edits)) | Q(Exists(typed)) | Q(Exists(signed)) | Q(Exists(sent)) | Q(claimed_until__gt=timezone.now())
    )


def is_outdated(item: Item) -> bool:
    return Item.objects.outdated().filter(pk=item.pk).exists()


def _handed_in(item: LockedItem, version: PipelineVersion) -> tuple[Content, dict[str, Any]] | None:
    """For an item that came with a draft: that, or the newest made from it, unless it has been rejected."""
    if not item.revisions.filter(origin=Revision.Origin.SUBMITTED).exists():
        if not version.spec.writer:
            raise Conflict("The current version has no writer, and this item came with no draft.")
        return None
    rejection = item.decisions.standing().filter(action=Action.REJECT).last()
    since = item.revisions.filter(number__gt=rejection.latest if rejection else 0)
    sent = since.filter(origin__in=(Revision.Origin.SUBMITTED, Revision.Origin.MODEL)).last()
    if sent is None:
        return None
    maker = {name: getattr(sent, name) for name in ("origin", "author_id", "provider", "model")}
    try:
        return submitted_draft(version.spec, sent.content, None, name="draft"), maker
    except Refused as refusal:
        raise Conflict(f"The draft that it came with does not fit the current version. {refusal.message}") from None


def _new_start(item: LockedItem, version: PipelineVersion) -> dict[str, Any]:
    """An item that comes back from being cancelled gets its due time anew."""
    minutes, start = version.spec.due_minutes, item.created_at if item.is_open else timezone.now()
    due_at = start + timedelta(minutes=minutes) if minutes else None
    return {
        "version": version,
        "redone_after": item.revisions.latest_number(),
        "spent_before": item.spending.model_dump(mode="json"),
        "closed_at": None,
        "due_at": due_at,
        "overdue": item.overdue and due_at is not None and due_at <= timezone.now(),
        "stuck_since": None,
        **{"stage": "", "missing": 1, "barred": "", "with_guest": False},
    }
