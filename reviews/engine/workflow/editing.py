"""Drafts that a reviewer makes: edits, their own text, and earlier drafts brought back."""

from django.db import transaction

from agents.transcript import Content, Critique, Draft
from reviews.core import limits
from reviews.core.errors import Conflict, Invalid
from reviews.core.event_types import EventType
from reviews.engine import events
from reviews.models import OPEN, WORKING, Item, Membership, Reason, Revision, State, User

from .eligibility import require_reviewer
from .moves import LockedItem, add_revision, expect, lock_for, present, store_critiques, update
from .rounds import check_for_free, is_short
from .transcripts import transcript_of


@transaction.atomic
def edit(member: Membership, item: Item, *, revision: int, text: str) -> Item:
    """Make a person's text the draft under review, without deciding. Any model work on the item stops.

    `revision` is the number of the shown draft, or 0 when there is none yet.
    """
    item = _lock_editable(member, item)
    check_text(text)
    expect(item, *OPEN, revision=revision)
    if not (item.state == State.IN_REVIEW and item.shown and item.shown.text == text):
        # While the loop has the item, people see its newest draft and not the one last reviewed.
        base = item.revisions.last() if item.state in (*WORKING, State.FAILED) else item.shown
        _show(member, item, add_edit(item, member.user, text, base=base))
    return item


@transaction.atomic
def restore(member: Membership, item: Item, *, revision: int, number: int) -> Item:
    """Bring back draft `number` as a new revision, with the critiques it had."""
    item = _lock_editable(member, item)
    expect(item, *OPEN, revision=revision)
    source = item.revisions.filter(number=number).first()
    if source is None:
        raise Invalid(f"This item has no draft {number}.", field="number")
    _show(member, item, add_copy(item, member.user, source))
    return item


def check_text(text: str) -> None:
    limits.check(text, field="text")
    if not text.strip():
        raise Invalid("A draft cannot be empty.", field="text")


def free_checks(item: Item, text: str) -> list[Critique]:
    """What the free checks say of `text` as this item's draft. Nothing is stored."""
    return _check_edit(item, _edit_of(item.shown, text))


def add_edit(item: LockedItem, author: User, text: str, *, base: Revision | None) -> Revision:
    """Store an edit of `base`. Its free checks warn, and never block a person; a long one's are left as not run."""
    content = _edit_of(base, text)
    edited = add_revision(item, content, parent=base, origin=Revision.Origin.HUMAN, author=author)
    if is_short(content):
        store_critiques(item, edited, _check_edit(item, content))
    return edited


def add_copy(item: LockedItem, author: User, source: Revision) -> Revision:
    """Make `source` the newest draft, with the critiques it had."""
    copy = add_revision(
        item,
        source.content,
        parent=source,
        origin=Revision.Origin.RESTORED,
        author=author,
        provider=source.provider,
        model=source.model,
    )
    store_critiques(item, copy, [critique.value for critique in source.standing_critiques.values()])
    return copy


def _edit_of(base: Revision | None, text: str) -> Content:
    return base.content.edited(text) if base else Content(text=text)


def _check_edit(item: Item, content: Content) -> list[Critique]:
    critics = [critic for critic in item.pinned.recipe.critics if critic.free]
    draft = Draft(number=0, origin="human", **dict(content))
    return check_for_free(item, transcript_of(item), draft, critics) if critics else []


def _lock_editable(member: Membership, item: Item) -> LockedItem:
    item = lock_for(member, item)
    require_reviewer(member, item)
    if item.kind == Item.Kind.FLAG:
        raise Conflict("A flagged action can only be approved or declined.")
    return item


def _show(member: Membership, item: LockedItem, revision: Revision) -> None:
    events.record(EventType.ITEM_EDITED, item, actor=member.user, revision=revision.number)
    if item.state == State.IN_REVIEW:
        update(item, shown=revision, reason=Reason.EDITED)
    else:
        item.steps.all().delete()
        present(item, revision, Reason.EDITED, actor=member.user)
