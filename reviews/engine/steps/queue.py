"""Adding, claiming and releasing steps."""

from collections.abc import Collection, Sequence
from datetime import datetime, timedelta
from functools import partial
from typing import Any

from django.conf import settings
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from reviews.models import Step

from .job import Lane, Later, StepKind
from .waking import wake

URGENCY = ("-priority", "rank", "id")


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
    Step.objects.bulk_create(steps)
    now = timezone.now()
    # A few messages start the work at once; the sweeper brings in more threads for a backlog.
    for step in [step for step in steps if step.run_at <= now][:8]:
        transaction.on_commit(partial(wake, Lane(step.lane)))


def due(lane: Lane, *, skip_groups: Collection[str] = ()) -> QuerySet[Step]:
    """Steps that may be claimed: new ones, retries whose time has come, and expired leases."""
    steps = Step.objects.filter(lane=lane, run_at__lte=timezone.now())
    return steps.exclude(group__in=skip_groups) if skip_groups else steps


def running(lane: Lane) -> QuerySet[Step]:
    return Step.objects.filter(lane=lane, run_at__gt=timezone.now()).exclude(worker="")


@transaction.atomic
def claim(lane: Lane, worker: str, *, skip_groups: Collection[str] = ()) -> Step | None:
    """Lease the lane's most urgent due step."""
    step = due(lane, skip_groups=skip_groups).select_for_update(skip_locked=True).order_by(*URGENCY).first()
    if step:
        step.takeovers += bool(step.worker)
        step.worker, step.fence, step.run_at = worker, step.fence + 1, lease_end()
        step.save(update_fields=["takeovers", "worker", "fence", "run_at"])
    return step


def has_more_urgent(step: Step) -> bool:
    """Whether a due step would be claimed before this one."""
    first = due(Lane(step.lane)).order_by(*URGENCY).values_list("priority", "rank").first()
    return first is not None and (-first[0], first[1]) < (-step.priority, step.rank)


def confirm(step: Step) -> bool:
    """Lock the step's row for a result. False when the step was cancelled, or another worker has taken it over.

    A result shows that the step works, so what counted against it is cleared. `put_back` restores what still counts.
    """
    return bool(_fenced(step).update(run_at=lease_end(), failures=0, takeovers=0, held_by=""))


def remove(step: Step) -> None:
    _fenced(step).delete()


def put_back(step: Step, later: Later) -> None:
    """End the lease. The job may have changed the step's arguments, rank and counts."""
    step.failures += later.failed
    kept = {name: getattr(step, name) for name in ("args", "rank", "failures", "takeovers")}
    _fenced(step).update(worker="", run_at=later.at, held_by=later.held_by, **kept)
    if later.held_by:
        # The others that wait for the same thing need not each wake up to learn the new time.
        reschedule(Step.objects.filter(held_by=later.held_by, worker="", run_at__lt=later.at), run_at=later.at)


def lease_end() -> datetime:
    return timezone.now() + timedelta(seconds=settings.REDRAFT_LEASE_SECONDS)


@transaction.atomic
def reschedule(steps: QuerySet[Step], **changes: Any) -> int:
    """Update many steps, passing over those that a worker is claiming or finishing, so that it cannot deadlock."""
    free = steps.select_for_update(skip_locked=True, of=["self"]).values("pk")
    return Step.objects.filter(pk__in=free).update(**changes)


def release(key: str) -> None:
    """Let the steps that wait for `key` run now.

    Their `held_by` is cleared. Otherwise a running step that met the hold before it ended would, on being put back,
    postpone them all again.
    """
    reschedule(Step.objects.filter(held_by=key, worker=""), run_at=timezone.now(), held_by="")


def _fenced(step: Step) -> QuerySet[Step]:
    return Step.objects.filter(pk=step.pk, fence=step.fence)
