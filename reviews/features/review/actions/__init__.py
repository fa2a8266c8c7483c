"""What each button of the review screen does."""

from collections.abc import Callable
from contextlib import nullcontext

from django.db import transaction

from reviews.core.errors import Invalid, Refused
from reviews.features.review.command import Outcome, ReviewCommand

from . import deciding, editing, findings, handling

Handler = Callable[[ReviewCommand], Outcome | None]

DECISIONS: dict[str, Handler] = {
    "approve": deciding.approve,
    "approve_own": deciding.approve_own,
    "reject": deciding.reject,
    "decline": deciding.decline,
}
HANDLERS: dict[str, Handler] = {
    **DECISIONS,
    "save": editing.save,
    "revise": editing.revise,
    "restore": editing.restore,
    "drop_edit": editing.drop_edit,
    "clean": editing.remove_invisible_characters,
    "forget": editing.discard_typed_text,
    "forget_set_aside": editing.discard_set_aside,
    "adopt": findings.adopt,
    "dismiss": findings.dismiss,
    "unmark": findings.unmark,
    "skip": handling.skip,
    "next": handling.go_to_next,
    "assign": handling.assign,
    "escalate": handling.escalate,
    "retry": handling.retry,
    "take_unchecked": handling.take_unchecked,
    "cancel": handling.cancel,
}


def run(command: ReviewCommand) -> Outcome:
    """Typed text is kept unless a decision has sent it, and so also when the command is refused."""
    try:
        if command.name not in HANDLERS:
            raise Invalid("The page asked for something unknown. Reload it.", field="do")
        if command.name not in DECISIONS:
            command.keep_typed_text()
        # The checks of an edit can take seconds, so they must not run inside a transaction.
        stores_edit = command.name in DECISIONS or command.name == "save"
        with nullcontext() if stores_edit else transaction.atomic():
            return HANDLERS[command.name](command) or Outcome()
    except Refused:
        if command.dialog_text:
            # The dialog is closed on the next page, so its text moves to the comment box.
            command.typed.comment = "\n".join(filter(None, [command.typed.comment, command.dialog_text]))
        command.keep_typed_text()
        raise
