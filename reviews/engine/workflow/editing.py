"""Drafts that a reviewer makes: edits, their own text, and earlier drafts brought back."""

from django.db import transaction

from agents.transcript import Critique, Draft
from reviews.core import limits
from reviews.core.errors import Conflict, Invalid
from reviews.core.event_types import EventType
from reviews.engine import events
from reviews.models import OPEN, WORKING, Item, Membership, Reason, Revision, State, User

from .drafting import check_for_free, is_short
from .eligibility import require_reviewer
from .moves import add_revision, expect, lock_for, present, store_critiques, update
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
    draft = Draft(number=0, text=text, origin="human", files=item.shown.files if item.shown else {})
    return check_for_free(item, transcript_of(item), draft, item.pinned.recipe.critics)


def add_edit(item: Item, author: User, text: str, *, base: Revision | None) -> Revision:
    """Store an edit of `base`. Its free checks warn, and never block a person; a long one's are left as not run."""
    files = base.files if base else {}
    edited = add_revision(item, parent=base, origin=Revision.Origin.HUMAN, author=author, text=text, files=files)
    if is_short(draft := Draft(number=edited.number, text=text, origin="human", files=files)):
        store_critiques(item, edited, check_for_free(item, transcript_of(item), draft, item.pinned.recipe.critics))
    return edited


def add_copy(item: Item, author: User, source: Revision) -> Revision:
    """Make `source` the newest draft, with the critiques it had."""
    copied = {name: getattr(source, name) for name in ("text", "files", "report", "provider", "model")}
    copy = add_revision(item, parent=source, origin=Revision.Origin.RESTORED, author=author, **copied)
    store_critiques(item, copy, [critique.value for critique in source.standing_critiques.values()])
    return copy


def _lock_editable(member: Membership, item: Item) -> Item:
    item = lock_for(member, item)
    require_reviewer(member, item)
    if item.kind == Item.Kind.FLAG:
        raise Conflict("A flagged action can only be approved or declined.")
    return item


def _show(member: Membership, item: Item, revision: Revision) -> None:
    events.record(EventType.ITEM_EDITED, item, actor=member.user, revision=revision.number)
    if item.state == State.IN_REVIEW:
        update(item, shown=revision, reason=Reason.EDITED)
    else:
        item.steps.all().delete()
        present(item, revision, Reason.EDITED, actor=member.user)
