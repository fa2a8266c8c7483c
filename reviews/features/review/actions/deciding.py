"""The buttons that make a decision, and the one that undoes it."""

from dataclasses import replace
from datetime import timedelta

from django.db import transaction
from django.utils import timezone

from agents.transcript import Content
from agents.words import storable
from reviews.core.errors import Conflict, Invalid, NotFound
from reviews.engine import workflow
from reviews.engine.workflow import rewrites
from reviews.engine.workflow.editing import prepare_edit
from reviews.engine.workflow.stages import SignOff, edit_can_be_approved
from reviews.features.review import unsent
from reviews.features.review.command import Outcome, ReviewCommand
from reviews.models import Action, Decision, Item, Membership

from . import findings
from .fields import ASK_AGAIN

LONGEST_REVIEW = timedelta(days=1)
"""A page that was open for longer says nothing of how long the review took."""


def approve(command: ReviewCommand) -> Outcome:
    """The argument, if any, is the fingerprint of an edit that they approve although it fails a check."""
    return _decide(command, Action.APPROVE)


def reject(command: ReviewCommand) -> Outcome:
    """The argument, if any, is the position of one of the pipeline's saved reasons.

    That reason is the comment on each passage or field for which they have typed none.
    """
    reason = _saved_reason(command)
    without_comment = command.typed.passages_without_comment()
    if without_comment and not reason:
        raise Invalid("Say what is wrong with the passage that you selected, or remove it.", field="passage_comment")
    for passage in command.typed.passage_comments:
        if reason and (passage in without_comment or passage["text"] == ASK_AGAIN):
            passage["text"] = reason
    try:
        return _decide(command, Action.REJECT, extra_comment=reason)
    except Invalid as refusal:
        is_about_edit = refusal.field == "text" or refusal.field.startswith("fields.")
        if not (command.typed.edited and is_about_edit):
            raise
        advice = (
            "Your edit goes with the rejection, so mend it first, or discard it and say in a comment what you want."
        )
        raise Invalid(f"{refusal.message} {advice}", field=refusal.field) from None


def reject_and_stay(command: ReviewCommand) -> Outcome:
    return reject(command)._replace(stays=True)


def decline(command: ReviewCommand) -> Outcome:
    return _decide(command, Action.DECLINE, extra_comment=command.dialog_text)


def approve_own(command: ReviewCommand) -> Outcome:
    """Approve one's own text for an item that was not in review. The argument is as for `approve`."""
    text = command.typed.text or ""
    if not command.overrules_checks:
        prepare_edit(command.member, command.item, text).require_pass()
    item = workflow.edit(command.member, command.item, revision=command.revision, text=text)
    assert item.shown
    unsent.discard(command.member, item, command.typed.known)
    if item.shown.files:
        # The writer may have changed the files since this page was drawn.
        return Outcome(message="Your text is now the draft under review. Check its files, then approve.")
    if item.awaits_guest or workflow.review_refusal(command.member, item):
        return Outcome(message=f"Your text is now the draft under review in {item.stage}.")
    workflow.decide(command.member, item, revision=item.shown.number, action=Action.APPROVE, undoable=True)
    return Outcome(moves_on=True)


def undo(member: Membership, public_id: str) -> Item:
    """Take back the decision with this id, which need not be about the item on the screen."""
    decisions = Decision.objects.filter(item__team=member.team_id).select_related("item")
    decision = decisions.filter(public_id=storable(public_id)).first()
    if decision is None:
        raise NotFound("There is no such decision.")
    with transaction.atomic():
        item = workflow.undo(member, decision)
        unsent.restore_comments(member, decision, saved_reasons=item.spec.rejection_reasons)
    return item


def _saved_reason(command: ReviewCommand) -> str:
    reasons = {str(position): reason for position, reason in enumerate(command.item.spec.rejection_reasons)}
    if command.argument and command.argument not in reasons:
        raise Invalid("This pipeline has no such saved reason.", field="do")
    return reasons.get(command.argument, "")


def _decide(command: ReviewCommand, action: Action, *, extra_comment: str = "") -> Outcome:
    typed = command.typed
    sends_edit = typed.edited and action != Action.DECLINE
    approves_edit = sends_edit and action == Action.APPROVE
    subject = command.draft if sends_edit else command.shown_content
    if approves_edit:
        _require_stages_as_shown(command, subject)
    has_locks = action == Action.REJECT and subject.has_fields
    item = workflow.decide(
        command.member,
        command.item,
        revision=command.revision,
        action=action,
        comments=typed.comments(extra_comment, subject),
        locked=unsent.load(command.member, command.item).locked if has_locks else None,
        whole="whole" in command.data,
        text=typed.text if sends_edit else None,
        overrule_checks=command.overrules_checks,
        approvals_seen=command.approvals_seen,
        stage_seen=command.data.get("stage"),
        undoable=True,
        review_seconds=_review_seconds(command),
    )
    if typed.edited and not sends_edit:
        unsent.keep(command.member, item, replace(typed, comment="", passage_comments=[]))
    else:
        unsent.discard(command.member, item, typed.known)
    findings.record_adopted(command)
    if "has_rewrite" in command.data:
        rewrites.discard(command.member, item)
    if approves_edit and not edit_can_be_approved(command.item, subject):
        # The edit is stored without a decision, since a change starts again at the first stage.
        if item.stage == command.item.stage:
            return Outcome(message="Your edit is saved.")
        return Outcome(moves_on=True, message=f"{item} goes to {item.stage} with your edit")
    return Outcome(moves_on=True, decision=item.pending)


def _require_stages_as_shown(command: ReviewCommand, edit: Content) -> None:
    """Nobody gives the last approval in the belief that another stage follows."""
    sign_off = SignOff(command.item, edit)
    dropped = [name for name in command.data.getlist("stage_shown") if not sign_off.stage(name)]
    if dropped and edit_can_be_approved(command.item, edit):
        raise Conflict(f"With your edit it no longer goes to {storable(dropped[0])}. Approve again if you mean that.")


def _review_seconds(command: ReviewCommand) -> float | None:
    if command.opened_at is None:
        return None
    elapsed = timezone.now() - command.opened_at
    return elapsed.total_seconds() if timedelta() <= elapsed < LONGEST_REVIEW else None
