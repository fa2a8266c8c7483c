"""Drafts that a reviewer makes: edits, their own text, and earlier drafts brought back."""

from typing import NamedTuple

from django.db import transaction

from agents.transcript import Content, Critique, Draft
from reviews.core.errors import Conflict, FailsChecks, Invalid
from reviews.core.event_types import EventType
from reviews.engine import events
from reviews.models import OPEN, WORKING, Item, Membership, Reason, Revision, State, User

from .eligibility import require_reviewer
from .formats import blank_draft, edited_draft
from .moves import LockedItem, add_revision, expect, forget_skips, lock_for, present, read_for, store_critiques, update
from .rounds import check_for_free
from .transcripts import transcript_of


class CheckedEdit(NamedTuple):
    """A person's text, and what the free checks say of it."""

    content: Content
    critiques: list[Critique]

    def require_pass(self) -> None:
        objections = [_objection(critique) for critique in self.critiques if critique.outcome != "pass"]
        if objections:
            raise FailsChecks(f"Your edit does not pass the checks. {' '.join(objections)}", field="text")


def edit(member: Membership, item: Item, *, revision: int, text: str) -> Item:
    """Make a person's text the draft under review, without deciding. Any model work on the item stops.

    `revision` is the number of the shown draft, or 0 when there is none yet.
    """
    checked = prepare_edit(member, item, text)
    with transaction.atomic():
        item = _lock_editable(member, item)
        expect(item, *OPEN, revision=revision)
        if not (item.state == State.IN_REVIEW and item.shown and item.shown.text == checked.content.text):
            show(member, item, add_edit(item, member.user, checked))
    return item


@transaction.atomic
def restore(member: Membership, item: Item, *, revision: int, number: int) -> Item:
    """Bring back draft `number` as a new revision, with the critiques it had."""
    item = _lock_editable(member, item)
    expect(item, *OPEN, revision=revision)
    source = item.revisions.filter(number=number).first()
    if source is None:
        raise Invalid(f"This item has no draft {number}.", field="number")
    if item.spec.fields and not source.has_fields:
        raise Invalid(f"Draft {number} is one text, and the pipeline now has fields. Copy from it instead.")
    if source.has_fields and item.spec.writer and not item.spec.fields and source.number <= item.redone_after:
        raise Invalid(f"Draft {number} has fields, and the pipeline now writes one text. Copy from it instead.")
    show(member, item, add_copy(item, member.user, source))
    return item


def prepare_edit(member: Membership, item: Item, text: str) -> CheckedEdit:
    """Refuse a text that can be no draft, and check one that can. Call it before the lock: checks can take seconds."""
    item = read_for(member, item)
    require_reviewer(member, item)
    return check_edit(item, edited_draft(item, _content_of(item, _draft_on_screen(item)), text))


def check_edit(item: Item, content: Content) -> CheckedEdit:
    """Run the free checks on it as this item's draft. Nothing is stored."""
    critics = [critic for critic in item.version.recipe.checks if critic.free] if item.version else []
    draft = Draft(number=0, origin="human", **dict(content))
    return CheckedEdit(content, check_for_free(item, transcript_of(item), draft, critics) if critics else [])


def add_edit(item: LockedItem, author: User, checked: CheckedEdit) -> Revision:
    base = _draft_on_screen(item)
    content = checked.content.model_copy(update={"files": _content_of(item, base).files})
    edited = add_revision(item, content, parent=base, origin=Revision.Origin.HUMAN, author=author)
    # The writer may have changed the files while the checks ran. They then count as not run.
    if content == checked.content:
        store_critiques(item, edited, checked.critiques)
    return edited


def add_copy(item: LockedItem, author: User, source: Revision) -> Revision:
    """Make `source` the newest draft, with the critiques it had, unless those came from an earlier version."""
    copy = add_revision(
        item,
        source.content,
        parent=source,
        origin=Revision.Origin.RESTORED,
        author=author,
        provider=source.provider,
        model=source.model,
    )
    if source.number > item.redone_after:
        store_critiques(item, copy, [critique.value for critique in source.standing_critiques.values()])
    return copy


def _content_of(item: Item, base: Revision | None) -> Content:
    return base.content if base else blank_draft(item.spec)


def _draft_on_screen(item: Item) -> Revision | None:
    """While the loop has the item, people see its newest draft and not the one last reviewed."""
    return item.revisions.last() if item.state in (*WORKING, State.FAILED) else item.shown


def _objection(critique: Critique) -> str:
    blocking = (finding.problem for finding in critique.findings if finding.severity == "blocking")
    return next(blocking, critique.error)


def _lock_editable(member: Membership, item: Item) -> LockedItem:
    item = lock_for(member, item)
    require_reviewer(member, item)
    if item.kind == Item.Kind.FLAG:
        raise Conflict("A flagged action can only be approved or declined.")
    return item


def show(member: Membership, item: LockedItem, revision: Revision) -> None:
    """Make a person's draft the one under review."""
    events.record(EventType.ITEM_EDITED, item, actor=member.user, revision=revision.number)
    if item.state == State.IN_REVIEW:
        replace_shown(member, item, revision)
    else:
        item.steps.all().delete()
        present(item, revision, Reason.EDITED, actor=member.user)


def replace_shown(member: Membership, item: LockedItem, revision: Revision) -> None:
    stage = item.stage
    update(item, shown=revision, reason=Reason.EDITED)
    if item.stage != stage:
        forget_skips(item)
        update(item, claimed_by=None, claimed_until=None, returns_to=None)
        events.record(
            EventType.ITEM_STAGE_REOPENED, item, actor=member.user, revision=revision.number, stage=item.stage
        )
