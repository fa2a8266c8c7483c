"""The buttons that move an item along without deciding on its draft."""

from agents.words import storable
from reviews.core.errors import Forbidden, Invalid
from reviews.engine import workflow
from reviews.engine.workflow import claims, review_queue
from reviews.features.review.command import Outcome, ReviewCommand


def skip(command: ReviewCommand) -> Outcome:
    if not command.member.can_review:
        raise Forbidden("Only reviewers and admins have a queue.")
    review_queue.skip(command.member, command.item)
    return Outcome(moves_on=True, message=f"{command.item} skipped")


def go_to_next(command: ReviewCommand) -> Outcome:
    claims.release(command.member, command.item)
    return Outcome(moves_on=True)


def assign(command: ReviewCommand) -> Outcome:
    chosen = storable(command.data.get("assignee", ""))
    assignee = command.member.team.memberships.active().filter(public_id=chosen).first()
    if chosen and assignee is None:
        raise Invalid("That person is not in this team.", field="assignee")
    workflow.assign(
        command.member, command.item, to=assignee, note=command.text("say_assign"), revision=command.revision
    )
    if assignee is None:
        return Outcome(message=f"{command.item} assigned to everyone")
    return Outcome(moves_on=assignee != command.member, message=f"{command.item} assigned to {assignee.user}")


def escalate(command: ReviewCommand) -> Outcome:
    workflow.escalate(command.member, command.item, note=command.dialog_text, revision=command.revision)
    if command.member.is_admin:
        # An escalated item stays in every admin's queue, so this one would be offered it again at once.
        review_queue.skip(command.member, command.item)
    return Outcome(moves_on=True, message=f"{command.item} escalated to the admins")


def retry(command: ReviewCommand) -> None:
    workflow.retry(command.member, command.item, revision=command.revision)


def redo(command: ReviewCommand) -> None:
    workflow.redo(command.member, command.item, revision=command.revision)


def take_unchecked(command: ReviewCommand) -> None:
    workflow.take_unchecked(command.member, command.item, revision=command.revision)


def cancel(command: ReviewCommand) -> Outcome:
    workflow.cancel(command.member, command.item, revision=command.revision)
    return Outcome(moves_on=True, message=f"{command.item} cancelled")
