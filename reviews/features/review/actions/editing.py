"""The buttons that change the draft, or the reviewer's unsent edit of it."""

from agents.changes import changes
from reviews.core.errors import Conflict
from reviews.core.text import unseen
from reviews.core.values import normalize_newlines
from reviews.engine import workflow
from reviews.features.review import unsent
from reviews.features.review.command import Outcome, ReviewCommand
from reviews.features.review.form_values import fingerprint, read_number
from reviews.models import State


def save(command: ReviewCommand) -> Outcome:
    if command.typed.edited or command.item.state != State.IN_REVIEW:
        workflow.edit(command.member, command.item, revision=command.revision, text=command.typed.text or "")
    drop_edit(command)
    return Outcome(message="Your text is now the draft under review.")


def revise(command: ReviewCommand) -> Outcome:
    """Send the next draft of an item whose pipeline has no writer."""
    workflow.revise(command.member, command.item, command.shown_content.edited(command.typed.text or ""))
    drop_edit(command)
    return Outcome(message="Your next draft is sent.")


def restore(command: ReviewCommand) -> Outcome:
    """The argument is the number of an earlier draft."""
    number = read_number({"number": command.argument}, "number")
    workflow.restore(command.member, command.item, revision=command.revision, number=number)
    return Outcome(message=f"Draft {number} is back, as a new draft.")


def drop_edit(command: ReviewCommand) -> None:
    """Their comments stay."""
    unsent.keep(command.member, command.item, unsent.Typed(command.typed.known, text=""))


def check(command: ReviewCommand) -> Outcome:
    """Make their edit the draft under review, and have every critic judge it."""
    item = workflow.edit(command.member, command.item, revision=command.revision, text=command.draft.text)
    drop_edit(command)
    if item.shown and workflow.can_recheck(item):
        workflow.recheck(command.member, item, revision=item.shown.number)
    return Outcome(message="Your text is now the draft under review.")


def show(command: ReviewCommand) -> None:
    """Only draws the screen again, with what they have typed."""


def take_back(command: ReviewCommand) -> Outcome:
    """The argument is a change's position, the draft that was compared, the fingerprint of their text, and a field."""
    position, old_number, known, field = (command.argument.split(":", 3) + [""] * 3)[:4]
    old = command.item.revisions.filter(number=read_number({"old": old_number}, "old")).first()
    text = normalize_newlines(command.draft.parts.get(field, ""))
    was = normalize_newlines(old.content.parts.get(field, "")) if old else text
    found = {str(index): each for index, each in enumerate(changes(was, text, command.shape.format_of(field)))}
    if known != fingerprint(command.draft.text) or position not in found or field not in command.draft.parts:
        raise Conflict("The text has changed since these changes were drawn. Look at them again.")
    change = found[position]
    command.edit_parts({field: text[: change.new.start] + change.old.of(was) + text[change.new.end :]})
    return Outcome(message="The change is taken back in your edit.")


def remove_invisible_characters(command: ReviewCommand) -> None:
    command.edit_parts({name: unseen.remove(text) for name, text in command.draft.parts.items() if unseen.count(text)})


def discard_typed_text(command: ReviewCommand) -> None:
    unsent.discard(command.member, command.item, command.typed.known)


def discard_set_aside(command: ReviewCommand) -> None:
    """The argument is the fingerprint of the text."""
    edit = unsent.load(command.member, command.item)
    edit.set_aside = [text for text in edit.set_aside if fingerprint(text) != command.argument]
    unsent.store(edit)
