"""The steps that belong to an item."""

from datetime import datetime

from reviews.engine.steps import queue
from reviews.engine.steps.job import Job, Lane, Obsolete, StepKind
from reviews.models import Item, Step

from .moves import LockedItem, lock

DRAFT = StepKind("draft", Lane.MODEL)
SETTLE = StepKind("settle", Lane.QUICK)


def build(kind: StepKind, item: Item, *, run_at: datetime | None = None) -> Step:
    """An unsaved step that takes its item's place in the order of work: by priority, imports last, then by age."""
    step = queue.build(kind, run_at=run_at, priority=item.priority * 2 - item.imported)
    step.item_id = step.rank = item.pk
    return step


def enqueue(kind: StepKind, item: Item, *, run_at: datetime | None = None) -> None:
    queue.enqueue_all([build(kind, item, run_at=run_at)])


class ItemJob(Job):
    locked: LockedItem

    def lock(self) -> None:
        """The item and then its step, as in every transition."""
        try:
            self.locked = lock(self.step.item_id or 0)
        except Item.DoesNotExist:
            raise Obsolete from None
        self.log_fields["item"] = self.locked.public_id
