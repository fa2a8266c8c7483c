"""Approving, rejecting and declining, and the undo window before a decision takes effect."""

from collections.abc import Collection, Sequence
from datetime import timedelta
from typing import Any

from django.db import transaction
from django.utils import timezone

from agents import scope
from agents.transcript import Content
from reviews.core import limits
from reviews.core.errors import Conflict, Forbidden, Invalid
from reviews.core.event_types import EventType
from reviews.engine import events
from reviews.engine.steps import queue
from reviews.engine.steps.job import Later
from reviews.models import Action, Comment, Critique, Decision, Item, Membership, Reason, Revision, State, Undo, User

from . import auto_approval, claims, item_steps, notes, threads
from .approving import count_approval
from .drafting import advance
from .editing import add_edit, prepare_edit, replace_shown, show
from .eligibility import Eligibility, require_reviewer
from .formats import require_format
from .moves import LockedItem, expect, forget_skips, lock_for, move, stage_of, update
from .releasing import withdraw_lapsed
from .stages import SignOff, edit_can_be_approved
from .transcripts import transcript_of

MOST_COMMENTS = 100


def decide(
    member: Membership,
    item: Item,
    *,
    revision: int,
    action: Action,
    comments: Sequence[Comment] = (),
    whole: bool = False,
    locked: Collection[str] | None = None,
    text: str | None = None,
    overrule_checks: bool = False,
    approvals_seen: int | None = None,
    stage_seen: str | None = None,
    undoable: bool = False,
    review_seconds: float | None = None,
) -> Item:
    """Decide on draft `revision`, or on the reviewer's edit of it when `text` differs from it.

    `comments` are unsaved. If each has a field or the `start` of its quote, the redraft is scoped, unless `whole` is
    asked for. It keeps the fields that are `locked`, which are by default those that were before.
    An edit that fails a blocking check is approved only with `overrule_checks`.
    `approvals_seen` is how many approvals the reviewer was told that the draft has, and `stage_seen` in which stage.
    An edit sends a draft back to its first stage. Approving one in a later stage stores the edit, and no decision.
    An `undoable` decision waits out the pipeline's undo window as `item.pending`.
    """
    edit = None if text is None else prepare_edit(member, item, text)
    with transaction.atomic():
        item = lock_for(member, item)
        require_reviewer(member, item)
        comments = [comment for comment in comments if comment.text.strip()]
        check_request(item, action, comments, text)
        expect(item, State.IN_REVIEW, revision=revision)
        if stage_seen is not None and stage_seen != item.stage:
            raise Conflict(f"The draft is now in the stage “{item.stage}”. Look at it again.", field="stage")
        stage = item.stage
        seen = result = item.shown
        assert seen
        assert result
        edit = edit if edit and edit.content.text != seen.text else None
        if action == Action.APPROVE:
            require_format(item, edit.content if edit else seen.content)
        if edit:
            if action == Action.APPROVE and not overrule_checks:
                edit.require_pass()
            is_only_edit = action == Action.APPROVE and not edit_can_be_approved(item, edit.content)
            result = add_edit(item, member.user, edit)
            if is_only_edit:
                show(member, item, result)
                notes.keep_comments(item, comments, author=member.user)
                return item
            replace_shown(member, item, result)
        elif action == Action.APPROVE:
            _check_approvals(member, item, approvals_seen)

        window = timedelta(seconds=item.spec.undo_seconds if undoable else 0)
        decision = Decision(
            reviewer=member.user,
            stage=stage,
            action=action,
            seen=seen,
            result=result,
            review_seconds=review_seconds,
            effective_at=timezone.now() + window,
        )
        store(item, decision, comments, whole=whole, locked=locked)
        if window:
            update(item, pending=decision, claimed_by=None, claimed_until=None)
            item_steps.enqueue(item_steps.SETTLE, item, run_at=decision.effective_at)
            if action == Action.REJECT and _redrafts_early(item):
                item_steps.enqueue(item_steps.DRAFT, item)
        else:
            take_effect(item, decision)
    return item


def store(
    item: LockedItem,
    decision: Decision,
    comments: Sequence[Comment],
    *,
    whole: bool = False,
    locked: Collection[str] | None = None,
) -> None:
    """Save a decision with its comments. A rejection that leaves the writer nothing to change is refused."""
    if decision.action == Action.REJECT:
        decision.scoped = not whole and may_scope(item) and _all_placed(comments, decision.result.content)
        decision.locked = _check_locks(item, decision.result, comments, locked)
    decision.item, decision.latest = item, item.revisions.latest_number()
    decision.save()
    for comment in comments:
        comment.decision = decision
    Comment.objects.bulk_create(comments)


@transaction.atomic
def approve_from_list(member: Membership, item: Item, *, revision: int, stage_seen: str | None = None) -> Item:
    """Overruling a check takes a person who has read its findings, so a list approves only what nothing failed."""
    item = lock_for(member, item)
    require_reviewer(member, item)
    expect(item, State.IN_REVIEW, revision=revision)
    assert item.shown
    require_format(item, item.shown.content)
    if item.reason not in (Reason.PASSED, Reason.UNCHECKED):
        raise Conflict(f"{Reason(item.reason).label}. Open it to decide.")
    if any(critique.outcome != Critique.Outcome.PASS for critique in item.shown.standing_critiques.values()):
        raise Conflict("Not every check passed. Open it to decide.")
    holder = claims.holder(item)
    if holder and holder != member.user:
        raise Conflict(f"{holder} is reviewing it.")
    return decide(member, item, revision=revision, action=Action.APPROVE, stage_seen=stage_seen, undoable=True)


@transaction.atomic
def undo(member: Membership, decision: Decision) -> Item:
    """Take back a decision within its window. An edit made with it stays as the draft under review."""
    item = lock_for(member, decision.item)
    if decision.reviewer_id != member.user_id:
        raise Forbidden("Only the person who decided can undo it.")
    if item.pending_id != decision.pk:
        undone = Undo.objects.filter(decision=decision).exists()
        raise Conflict("This decision is already undone." if undone else "Too late: the decision has taken effect.")
    Undo.objects.create(decision=decision, author=member.user)
    item.steps.all().delete()
    update(item, pending=None)
    events.record(
        EventType.ITEM_UNDONE, item, actor=member.user, action=decision.action, revision=decision.result.number
    )
    threads.close_if_outdated(item)
    return item


def still_needed(item: Item) -> str:
    """What an item lacks that someone has just approved, in words that follow "it". Empty when it lacks nothing.

    Approvals in their undo window count.
    """
    stage = SignOff.of(item).current if item.spec.collects_approvals and item.state == State.IN_REVIEW else None
    if stage is None:
        return ""
    return f"goes to {stage}" if stage.spec.name and not stage.approvals else f"needs {stage.missing} more"


def next_rejection_escalates(item: Item) -> bool:
    """Whether a rejection now would go to the admins, and not to the writer."""
    return item.rejections + 1 >= item.spec.max_rejections and not item.escalated


def may_scope(item: Item) -> bool:
    """Not with no writer, and not when the comments that escalated the item are still to be answered."""
    return bool(item.spec.writer) and item.reason != Reason.REJECTIONS_USED and not next_rejection_escalates(item)


class SettleJob(item_steps.ItemJob):
    """Lets a decision take effect when its undo window ends."""

    def finish(self) -> None:
        # A deactivation can overtake a decision that is just being stored, and so miss it.
        if withdraw_lapsed(self.locked):
            self.locked.steps.filter(kind=item_steps.DRAFT.name).delete()
        if self.locked.pending:
            take_effect(self.locked, self.locked.pending)
        threads.close_if_outdated(self.locked)

    def give_up(self, cause: str) -> Later:
        # A person's decision is never dropped.
        self.step.takeovers = 0
        return Later.retry(60)


def check_request(item: Item, action: Action, comments: Sequence[Comment], text: str | None) -> None:
    if len(comments) > MOST_COMMENTS:
        raise Invalid(f"A decision takes at most {MOST_COMMENTS} comments.", field="comment")
    for comment in comments:
        limits.check(comment.text, field="comment", limit=limits.COMMENT)
        limits.check(comment.quote, field="quote")
    if item.kind == Item.Kind.FLAG and (action == Action.REJECT or text is not None):
        field = "action" if text is None else "text"
        raise Invalid("A flagged action can only be approved or declined as it is.", field=field)
    if action == Action.REJECT and not comments:
        raise Invalid("Say what to change: a rejection needs a comment.", field="comment")
    if text is not None and action == Action.DECLINE:
        raise Invalid("An edit can be approved or rejected, but not declined.", field="text")


def _all_placed(comments: Sequence[Comment], draft: Content) -> bool:
    if draft.has_fields:
        return all(each.field for each in comments)
    return all(
        each.start is not None and each.quote.strip() and draft.text.startswith(each.quote, each.start)
        for each in comments
    )


def _check_locks(item: Item, draft: Revision, comments: Sequence[Comment], locked: Collection[str] | None) -> list[str]:
    """The fields that stay locked. A rejection must leave the writer something to change."""
    names, commented = set(draft.fields or ()), {comment.field for comment in comments} - {""}
    for field, given in (("comments", commented), ("locked", set(locked or ()))):
        if unknown := given - names:
            raise Invalid(f"The draft has no field “{min(unknown)}”.", field=field)
    if not (names and item.spec.writer):
        return []
    transcript = transcript_of(item)
    locks = (scope.locked_fields(transcript) if locked is None else set(locked)) - commented
    if not commented and names <= locks | scope.edited_fields(transcript, transcript.draft(draft.number)):
        message = "Every field is locked or was edited by a person, and is kept. Comment on one to have it redrafted."
        raise Invalid(message, field="comment")
    return sorted(locks)


def _redrafts_early(item: Item) -> bool:
    """Whether the writer may begin in the undo window. What a tool or a remote agent does could not be undone."""
    return bool(item.spec.writer and item.spec.writer.only_writes) and not next_rejection_escalates(item)


def _check_approvals(member: Membership, item: LockedItem, approvals_seen: int | None) -> None:
    """Nobody approves twice, and nobody gives the last approval in the belief that another will follow."""
    if not item.spec.collects_approvals:
        return
    if item.awaits_guest:
        raise Forbidden(f"In the stage “{item.stage}” a guest approves. Send them a link.")
    if Eligibility(member, item).has_approved:
        raise Conflict("You have already approved this draft. It needs another person's approval.")
    if approvals_seen is None or item.missing > 1:
        return
    sign_off = SignOff.of(item)
    given = sign_off.approvals
    if sign_off.missing == 1 and approvals_seen < len(given):
        message = f"{given[-1].by} has approved meanwhile, so yours is the last approval and would deliver the draft."
        raise Conflict(f"{message} Approve again if you mean that.", field="approvals")


def take_effect(item: LockedItem, decision: Decision) -> None:
    auto_approval.learn_from(item, decision)
    if decision.action == Action.APPROVE:
        count_approval(item, decision)
        return
    comments = [comment.value.model_dump(exclude={"start"}) for comment in decision.comments.all()]
    facts: dict[str, Any] = {"actor": decision.reviewer, "revision": decision.result.number, "comments": comments}
    facts |= stage_of(decision)
    if decision.action == Action.DECLINE:
        move(item, State.DECLINED)
        events.record(EventType.ITEM_DECLINED, item, **facts)
    else:
        events.record(EventType.ITEM_REJECTED, item, **facts)
        _send_back(item, decision)


def _send_back(item: LockedItem, decision: Decision) -> None:
    escalates = next_rejection_escalates(item)
    update(item, rejections=item.rejections + 1, returns_to=_first_to_look_again(item, decision))
    if escalates:
        forget_skips(item)
        move(item, State.IN_REVIEW, reason=Reason.REJECTIONS_USED, assignee=None, returns_to=None)
        update(item, escalated=True)
        events.record(EventType.ITEM_ESCALATED, item, note=f"Rejected {item.rejections} times.")
    elif item.pending_id and item.steps.filter(kind=item_steps.DRAFT.name).exists():
        move(item, State.DRAFTING)
        queue.release(item_steps.undo_key(item))
    elif item.spec.writer:
        advance(item, State.DRAFTING)
    else:
        move(item, State.AWAITING_REVISION)


def _first_to_look_again(item: Item, rejection: Decision) -> User | None:
    """Its redraft starts at the first stage, where whoever approved the rejected draft has only the changes to read."""
    earlier = (
        item.decisions.standing().filter(action=Action.APPROVE, result=rejection.seen).exclude(stage=rejection.stage)
    )
    return ((earlier.first() if item.spec.stages else None) or rejection).reviewer
