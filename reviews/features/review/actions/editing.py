"""The buttons that change the draft, or the reviewer's unsent edit of it."""

from dataclasses import replace

from agents.transcript import Content
from reviews.core.text import unseen
from reviews.engine import workflow
from reviews.features.review import unsent
from reviews.features.review.command import Outcome, ReviewCommand
from reviews.features.review.form_values import fingerprint, normalize_newlines, read_number
from reviews.models import State


def save(command: ReviewCommand) -> Outcome:
    if command.typed.edited or command.item.state != State.IN_REVIEW:
        workflow.edit(command.member, command.item, revision=command.revision, text=command.typed.text or "")
    drop_edit(command)
    return Outcome(message="Your text is now the draft under review.")


def revise(command: ReviewCommand) -> Outcome:
    """Send the next draft of an item whose pipeline has no writer."""
    shown = command.item.shown
    rejected = shown.content if shown else Content(text="")
    workflow.revise(command.member, command.item, rejected.edited(command.typed.text or ""))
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


def remove_invisible_characters(command: ReviewCommand) -> None:
    shown = command.item.shown
    cleaned = unseen.remove(command.typed.text or "")
    edited = shown is None or cleaned != normalize_newlines(shown.text)
    unsent.keep(command.member, command.item, replace(command.typed, text=cleaned, edited=edited))


def discard_typed_text(command: ReviewCommand) -> None:
    unsent.discard(command.member, command.item, command.typed.known)


def discard_set_aside(command: ReviewCommand) -> None:
    """The argument is the fingerprint of the text."""
    edit = unsent.load(command.member, command.item)
    edit.set_aside = [text for text in edit.set_aside if fingerprint(text) != command.argument]
    unsent.store(edit)
