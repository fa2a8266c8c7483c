"""Adding, claiming and releasing steps."""

from collections.abc import Collection, Sequence
from datetime import datetime, timedelta
from functools import partial
from typing import Any

from django.conf import settings
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from reviews.models import Step, compiled
from reviews.models.writing import change, insert_all

from .job import Lane, StepKind
from .waking import wake


def build(kind: StepKind, *, run_at: datetime | None = None, group: str = "", priority: int = 0, **args: Any) -> Step:
    """An unsaved step. Its job finds `args` on it."""
    now = timezone.now()
    return Step(
        kind=kind.name, lane=kind.lane, args=args, group=group, priority=priority, run_at=run_at or now, created_at=now
    )


def enqueue(kind: StepKind, **options: Any) -> None:
    """Store a step in the caller's transaction. `options` are those of `build`."""
    enqueue_all([build(kind, **options)])


def enqueue_all(steps: Sequence[Step]) -> None:
    insert_all(steps)
    now = timezone.now()
    # A few messages start the work at once; the sweeper brings in more threads for a backlog.
    for step in [step for step in steps if step.run_at <= now][:8]:
        transaction.on_commit(partial(wake, Lane(step.lane)))


def due(lane: Lane) -> QuerySet[Step]:
    """Steps that may be claimed: new ones, retries whose time has come, and expired leases."""
    return _due(timezone.now(), lane, frozenset())


def count_due(lane: Lane, *, at_most: int, skip_groups: Collection[str] = ()) -> int:
    return len(_due_ids(timezone.now(), lane=lane, skip_groups=frozenset(skip_groups), at_most=at_most))


def claim(lane: Lane, worker: str, *, skip_groups: Collection[str] = ()) -> Step | None:
    """Lease the lane's most urgent due step."""
    with transaction.atomic():
        if step := _most_urgent(timezone.now(), lane=lane, skip_groups=frozenset(skip_groups)):
            takeovers = step.takeovers + bool(step.worker)
            change(step, takeovers=takeovers, worker=worker, fence=step.fence + 1, run_at=lease_end())
    return step


@compiled.delete
def remove(pk: int, fence: int) -> QuerySet[Step]:
    """Delete a step unless it was cancelled or taken over."""
    return Step.objects.filter(pk=pk, fence=fence)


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


def _due(now: datetime, lane: Lane, skip_groups: frozenset[str]) -> QuerySet[Step]:
    steps = Step.objects.filter(lane=lane, run_at__lte=now)
    return steps.exclude(group__in=skip_groups) if skip_groups else steps


@compiled.rows
def _due_ids(now: datetime, *, lane: Lane, skip_groups: frozenset[str], at_most: int) -> QuerySet[Step, tuple[int]]:
    return _due(now, lane, skip_groups).values_list("pk")[:at_most]


@compiled.first
def _most_urgent(now: datetime, *, lane: Lane, skip_groups: frozenset[str]) -> QuerySet[Step]:
    return _due(now, lane, skip_groups).select_for_update(skip_locked=True).order_by("-priority", "rank", "id")
