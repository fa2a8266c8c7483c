"""The buttons on one of a draft's fields. Their argument is its name."""

from reviews.core.errors import Conflict
from reviews.features.review import unsent
from reviews.features.review.command import Outcome, ReviewCommand
from reviews.features.review.screen import Screen
from reviews.models.review import PassageComment

ASK_AGAIN = "Write this again."


def comment(command: ReviewCommand) -> None:
    """Begin a comment on all of the field."""
    edit = _screen(command).unsent
    if not any(each.get("field") == command.argument and not each["quote"] for each in edit.passage_comments):
        edit.passage_comments.append(PassageComment(text=ASK_AGAIN, quote="", finding="", field=command.argument))
        unsent.store(edit)


def lock(command: ReviewCommand) -> Outcome:
    screen = _screen(command)
    screen.unsent.locked = sorted({*screen.locked, command.argument})
    unsent.store(screen.unsent)
    return Outcome(message="A redraft will keep this field as it is.")


def unlock(command: ReviewCommand) -> Outcome:
    screen = _screen(command)
    screen.unsent.locked = sorted({*screen.locked} - {command.argument})
    unsent.store(screen.unsent)
    return Outcome(message="A redraft may change this field.")


def _screen(command: ReviewCommand) -> Screen:
    screen = Screen(command.member, command.item)
    if not (screen.can.comment and screen.shape.field(command.argument)):
        raise Conflict("That field is not in a draft under review any more.")
    return screen
