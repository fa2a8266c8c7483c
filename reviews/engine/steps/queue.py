"""Adding, claiming and releasing steps."""

from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta
from functools import partial
from typing import Any

from django.conf import settings
from django.db import transaction
from django.db.models import F, Q, QuerySet
from django.utils import timezone

from reviews.models import Step, statements

from .job import Lane, Later, StepKind
from .waking import wake

URGENCY = ("-priority", "rank", "id")
CLOCK_TOLERANCE = timedelta(seconds=5)
"""By how much the clocks of two machines may differ before one of them counts as set back."""
GIVE_WAY = timedelta(seconds=0.5)
"""Of the steps that wait for one thing, each comes back this much later for each of its failures. So they take turns at
trying a paused provider, and a prompt that can never work does not keep it paused."""
MOST_FAILURES = 10_000
"""Counting stops here, so that a step that is never given up does not overflow its column."""


def build(kind: StepKind, *, run_at: datetime | None = None, group: str = "", priority: int = 0, **args: Any) -> Step:
    """An unsaved step. Its job finds `args` on it."""
    times = _schedule(run_at or timezone.now())
    return Step(kind=kind.name, lane=kind.lane, args=args, group=group, priority=priority, **times)


def enqueue(kind: StepKind, **options: Any) -> None:
    """Store a step in the caller's transaction. `options` are those of `build`."""
    enqueue_all([build(kind, **options)])


def enqueue_all(steps: Sequence[Step]) -> None:
    Step.objects.bulk_create(steps)
    now = timezone.now()
    # A few messages start the work at once; the sweeper brings in more threads for a backlog.
    for step in [step for step in steps if step.run_at <= now][:8]:
        transaction.on_commit(partial(wake, Lane(step.lane)))


def due(lane: Lane) -> QuerySet[Step]:
    """Steps that may be claimed: new ones, retries whose time has come, and expired leases."""
    return Step.objects.filter(lane=lane, run_at__lte=timezone.now())


def first_of_each_group(lane: Lane, *, after: str | None = None) -> Iterator[Step]:
    """The most urgent due step of each group, going round from the group `after`.

    Each is one seek in the index. `DISTINCT` would read every step of a large import to find the group behind it.
    """
    for start, end in [(None, None)] if after is None else [(after, None), (None, after)]:
        while step := statements.first_due_step(lane, after=start, up_to=end):
            yield step
            start = step.group


def running(lane: Lane) -> QuerySet[Step]:
    return Step.objects.filter(lane=lane, run_at__gt=timezone.now()).exclude(worker="")


def claim(step: Step, worker: str) -> bool:
    """Lease a due step. False when another worker was quicker."""
    lease = {"worker": worker, "fence": step.fence + 1, "takeovers": step.takeovers + bool(step.worker)}
    still_due = _fenced(step).filter(run_at__lte=timezone.now())
    if not still_due.update(**lease, **_schedule(lease_end())):
        return False
    for name, value in lease.items():
        setattr(step, name, value)
    return True


def ahead_of(step: Step) -> QuerySet[Step]:
    """The due steps of its group that would be claimed before this one."""
    higher = Q(priority__gt=step.priority)
    older = Q(priority=step.priority, rank__lt=step.rank)
    return due(Lane(step.lane)).filter(higher | older, group=step.group)


def has_more_urgent(step: Step) -> bool:
    """Whether `ahead_of` has any, found without reading the steps behind."""
    in_order = due(Lane(step.lane)).filter(group=step.group).order_by(*URGENCY)
    first = in_order.values_list("priority", "rank").first()
    return first is not None and (-first[0], first[1]) < (-step.priority, step.rank)


def confirm(step: Step) -> bool:
    """Lock the step's row for a result. False when the step was cancelled, or another worker has taken it over.

    A result shows that the step works, so what counted against it is cleared. `put_back` restores what still counts.
    """
    return statements.renew_step(step, lease_end())


def remove(step: Step) -> None:
    _fenced(step).delete()


def put_back(step: Step, later: Later) -> None:
    """End the lease. The job may have changed the step's arguments, rank and counts."""
    step.failures = min(step.failures + later.failed, MOST_FAILURES)
    kept = {name: getattr(step, name) for name in ("args", "rank", "failures", "takeovers")}
    at = later.at + GIVE_WAY * step.failures if later.for_all else later.at
    _fenced(step).update(worker="", held_by=later.held_by, **kept, **_schedule(at))
    if later.for_all and later.held_by == step.held_by:
        # It woke up to find that the wait goes on. The others in its place need not each do the same.
        alike = Step.objects.filter(held_by=later.held_by, worker="", failures=step.failures)
        reschedule(alike.filter(run_at__lt=at), run_at=at)


def lease_end() -> datetime:
    return timezone.now() + timedelta(seconds=settings.REDRAFT_LEASE_SECONDS)


@transaction.atomic
def reschedule(steps: QuerySet[Step], *, run_at: datetime, **changes: Any) -> int:
    """Update many steps, passing over those that a worker is claiming or finishing, so that it cannot deadlock."""
    free = steps.select_for_update(skip_locked=True, of=["self"]).values("pk")
    return Step.objects.filter(pk__in=free).update(**changes, **_schedule(run_at))


def release(key: str) -> None:
    """Let the steps that wait for `key` run now.

    Their `held_by` is cleared. Otherwise a running step that met the hold before it ended would, on being put back,
    postpone them all again.
    """
    reschedule(Step.objects.filter(held_by=key, worker=""), run_at=timezone.now(), held_by="", failures=0)


@transaction.atomic
def follow_clock() -> None:
    """After the clock was set back, no step waits for longer than it was told to."""
    now = timezone.now()
    ahead = Step.objects.filter(scheduled_at__gt=now + CLOCK_TOLERANCE).select_for_update(skip_locked=True)
    wait = F("run_at") - F("scheduled_at")
    if ahead.exists():
        Step.objects.filter(pk__in=ahead.values("pk")).update(run_at=now + wait, scheduled_at=now)


def _schedule(run_at: datetime) -> dict[str, datetime]:
    return {"run_at": run_at, "scheduled_at": timezone.now()}


def _fenced(step: Step) -> QuerySet[Step]:
    return Step.objects.filter(pk=step.pk, fence=step.fence)
