"""What each button of the review screen does."""

from collections.abc import Callable
from contextlib import nullcontext

from django.db import transaction

from reviews.core.errors import Invalid, Refused
from reviews.features.review.command import Outcome, ReviewCommand

from . import deciding, editing, examples, fields, findings, handling, people, rewriting

Handler = Callable[[ReviewCommand], Outcome | None]

DECISIONS: dict[str, Handler] = {
    "approve": deciding.approve,
    "approve_own": deciding.approve_own,
    "reject": deciding.reject,
    "reject_and_stay": deciding.reject_and_stay,
    "decline": deciding.decline,
}
HANDLERS: dict[str, Handler] = {
    **DECISIONS,
    "save": editing.save,
    "check_edit": editing.check,
    "show": editing.show,
    "take_back": editing.take_back,
    "rewrite": rewriting.ask,
    "rewrite_again": rewriting.again,
    "accept_rewrite": rewriting.accept,
    "discard_rewrite": rewriting.discard,
    "fix": findings.apply_fix,
    "revise": editing.revise,
    "restore": editing.restore,
    "drop_edit": editing.drop_edit,
    "clean": editing.remove_invisible_characters,
    "forget": editing.discard_typed_text,
    "forget_set_aside": editing.discard_set_aside,
    "comment_on": fields.comment,
    "lock": fields.lock,
    "unlock": fields.unlock,
    "adopt": findings.adopt,
    "dismiss": findings.dismiss,
    "unmark": findings.unmark,
    "skip": handling.skip,
    "next": handling.go_to_next,
    "assign": handling.assign,
    "escalate": handling.escalate,
    "retry": handling.retry,
    "redo": handling.redo,
    "take_unchecked": handling.take_unchecked,
    "cancel": handling.cancel,
    "pin_example": examples.pin,
    "exclude_example": examples.exclude,
    "note": people.note,
    "resolve": people.resolve,
    "reopen": people.reopen,
    "pass_on": people.pass_on,
    "invite": people.invite,
    "withdraw": people.withdraw,
}
SLOW = {*DECISIONS, "save", "check_edit", "take_back", "rewrite", "rewrite_again", "fix", "invite"}
"""Checking a long text or sending an email can take seconds, so these open their own transactions."""


def run(command: ReviewCommand) -> Outcome:
    """Typed text is kept unless a decision has sent it, and so also when the command is refused."""
    try:
        if command.name not in HANDLERS:
            raise Invalid("The page asked for something unknown. Reload it.", field="do")
        if command.name not in DECISIONS:
            command.keep_typed_text()
        with nullcontext() if command.name in SLOW else transaction.atomic():
            return HANDLERS[command.name](command) or Outcome()
    except Refused:
        if command.dialog_text:
            # The dialog is closed on the next page, so its text moves to the comment box.
            command.typed.comment = "\n".join(filter(None, [command.typed.comment, command.dialog_text]))
        command.keep_typed_text()
        raise
