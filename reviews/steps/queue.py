"""Adding, claiming and releasing steps."""

from collections.abc import Collection, Sequence
from datetime import datetime, timedelta
from functools import partial
from typing import Any

from django.conf import settings
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from ..models import Item, Step
from ..models.inserting import insert_all, new
from .job import Lane
from .registry import JOBS
from .waking import wake


def build(
    kind: str,
    *,
    item: Item | None = None,
    run_at: datetime | None = None,
    group: str = "",
    priority: int = 0,
    **args: Any,
) -> Step:
    """An unsaved step. One with an item takes that item's place in the order of work."""
    return new(
        Step,
        kind=kind,
        lane=JOBS[kind][0].value,
        item_id=item.pk if item else None,
        args=args,
        group=group,
        priority=item.priority * 2 - item.imported if item else priority,
        rank=item.pk if item else 0,
        run_at=run_at or timezone.now(),
    )


def enqueue(kind: str, **options: Any) -> None:
    """Store a step in the caller's transaction. `options` are those of `build`."""
    enqueue_all([build(kind, **options)])


def enqueue_all(steps: Sequence[Step]) -> None:
    insert_all(steps)
    now = timezone.now()
    # A few messages start the work at once; the sweeper brings in more threads for a backlog.
    for step in [step for step in steps if step.run_at <= now][:8]:
        transaction.on_commit(partial(wake, Lane(step.lane)))


def due(lane: Lane, *, skip_groups: Collection[str] = ()) -> QuerySet[Step]:
    """Steps that may be claimed: new ones, retries whose time has come, and expired leases."""
    steps = Step.objects.filter(lane=lane, run_at__lte=timezone.now())
    return steps.exclude(group__in=skip_groups) if skip_groups else steps


def claim(lane: Lane, worker: str, *, skip_groups: Collection[str] = ()) -> Step | None:
    """Lease the lane's most urgent due step."""
    candidates = due(lane, skip_groups=skip_groups)
    with transaction.atomic():
        step = candidates.select_for_update(skip_locked=True).order_by("-priority", "rank", "id").first()
        if step:
            step.takeovers += bool(step.worker)
            step.worker, step.fence, step.run_at = worker, step.fence + 1, lease_end()
            step.save(update_fields=["takeovers", "worker", "fence", "run_at"])
    return step


def lease_end() -> datetime:
    return timezone.now() + timedelta(seconds=settings.REDRAFT_LEASE_SECONDS)


def reschedule(steps: QuerySet[Step], **changes: Any) -> int:
    """Update many steps, passing over those that a worker is claiming or finishing, so that it cannot deadlock."""
    with transaction.atomic():
        free = steps.select_for_update(skip_locked=True, of=["self"]).values("pk")
        return Step.objects.filter(pk__in=free).update(**changes)


def release(key: str) -> None:
    """Let the steps held by `key` run now. They drop the key, so that a step with stale news cannot put them off."""
    reschedule(Step.objects.filter(held_by=key, worker=""), run_at=timezone.now(), held_by="")


def running(lane: Lane) -> QuerySet[Step]:
    return Step.objects.filter(lane=lane, run_at__gt=timezone.now()).exclude(worker="")
