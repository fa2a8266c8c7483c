"""An admin's word on an example."""

from reviews.core.errors import NotFound
from reviews.engine.knowledge import examples
from reviews.engine.workflow.eligibility import require
from reviews.features.review.command import Outcome, ReviewCommand
from reviews.models import Role


def pin(command: ReviewCommand) -> Outcome:
    return Outcome(message=f"{_mark(command, pinned=True)} is an example for all new items")


def exclude(command: ReviewCommand) -> Outcome:
    return Outcome(message=f"{_mark(command, pinned=False)} is no example for new items")


def _mark(command: ReviewCommand, *, pinned: bool) -> str:
    require(command.member, Role.ADMIN)
    approved = examples.approved_by_people(command.item.pipeline_id or 0)
    item = approved.filter(public_id=command.argument).first() if command.argument.isalnum() else None
    if item is None:
        raise NotFound("There is no such example.")
    examples.mark(item, pinned)
    return str(item)
