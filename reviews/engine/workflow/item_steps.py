"""The steps that belong to an item."""

from datetime import datetime

from reviews.engine.steps import queue
from reviews.engine.steps.job import Job, Lane, Obsolete, StepKind
from reviews.models import Item, Pipeline, Step

from .moves import LockedItem, lock, lock_again

DRAFT = StepKind("draft", Lane.MODEL)
SETTLE = StepKind("settle", Lane.QUICK)
GROUP_LENGTH = 80


def build(kind: StepKind, item: Item, *, run_at: datetime | None = None, group: str = "") -> Step:
    """An unsaved step that takes its item's place in its group: by priority, imports last, then by age."""
    if kind == DRAFT and not group:
        group = f"team:{item.team_id}:{' '.join(item.pinned.providers)}"[:GROUP_LENGTH]
    step = queue.build(kind, run_at=run_at, group=group, priority=item.priority * 2 - item.imported)
    step.item_id = step.rank = item.pk
    return step


def import_group(pipeline: Pipeline, batch: str) -> str:
    """An import shares the workers with the rest of its team's work, and with other imports."""
    return f"import:{pipeline.pk}:{batch}"[:GROUP_LENGTH]


def undo_key(item: Item) -> str:
    """What a redraft waits for that was written before its rejection took effect."""
    return f"undo:{item.pk}"


def enqueue(kind: StepKind, item: Item, *, run_at: datetime | None = None) -> None:
    queue.enqueue_all([build(kind, item, run_at=run_at)])


class ItemJob(Job):
    locked: LockedItem
    known: Item | None = None
    """The item as the job first read it, with its team and versions."""

    def lock(self) -> None:
        """The item and then its step, as in every transition."""
        try:
            self.locked = lock_again(self.known) if self.known else lock(self.step.item_id or 0)
        except Item.DoesNotExist:
            raise Obsolete from None
        self.log_fields["item"] = self.locked.public_id
