"""The buttons that have a passage rewritten, and that accept or discard the result."""

from agents.passages import Region, splice
from reviews.core.errors import Conflict, Invalid
from reviews.core.text import places
from reviews.engine.workflow import rewrites
from reviews.features.review import rewriting
from reviews.features.review.command import Outcome, ReviewCommand
from reviews.features.review.rewriting import OpenRewrite

CHANGED = "The passage has changed since you asked. Select it again."


def ask(command: ReviewCommand) -> None:
    """The argument, if any, is the position of an offered instruction. Without one they have typed their own."""
    offered = {str(position): each for position, each in enumerate(rewrites.offered(command.item))}
    quote = command.text("rewrite_quote")
    field = command.data.get("rewrite_field", "")
    span = places.find(quote, command.data.get("rewrite_place", ""), command.draft.parts.get(field, ""))
    if span is None:
        raise Invalid("The selected text has no certain place in the draft. Select it in the editor.", field="text")
    instruction = offered.get(command.argument, command.dialog_text)
    rewrites.ask(command.member, command.item, command.draft, Region(*span, field), instruction)


def again(command: ReviewCommand) -> None:
    rewrite = _open(command)
    if rewrite.region is None:
        raise Conflict(CHANGED)
    rewrites.ask(command.member, command.item, rewrite.draft, rewrite.region, rewrite.row.instruction, again=True)


def accept(command: ReviewCommand) -> Outcome:
    rewrite = _open(command)
    if rewrite.row.replacement is None:
        raise Conflict("There are no new words to accept yet.")
    if rewrite.region is None:
        raise Conflict(CHANGED)
    command.edit_parts({rewrite.row.field: splice(rewrite.text, [rewrite.region.span], [rewrite.row.replacement])[0]})
    discard(command)
    return Outcome(message="The new words are in your edit.")


def discard(command: ReviewCommand) -> None:
    rewrites.discard(command.member, command.item)


def _open(command: ReviewCommand) -> OpenRewrite:
    """The argument is its id, so that nobody accepts words that another tab asked for."""
    row = rewriting.load(command.member, command.item)
    if row is None or str(row.pk) != command.argument:
        raise Conflict("That rewrite has been accepted, discarded or replaced in another tab.")
    return OpenRewrite(row, command.draft, command.shape)
