"""One claimed step, from its outside call to its fenced result."""

import logging
from collections.abc import Callable
from contextlib import suppress

from django.db import InterfaceError, OperationalError, connection, transaction
from django.utils.module_loading import import_string

from ..models import Item, Step
from ..workflow.core import lock
from . import queue
from .job import Job, Later
from .registry import JOBS

logger = logging.getLogger(__name__)

MAX_TAKEOVERS = 8


def job_for(step: Step) -> Job:
    return import_string(JOBS[step.kind][1])(step)


def run(job: Job) -> None:
    """When the database is away this raises, the lease runs out, and the step is taken over."""
    if job.step.takeovers >= MAX_TAKEOVERS:
        _give_up(job, f"A worker stopped {MAX_TAKEOVERS} times during this step.")
        return
    try:
        job.prepare()
        release_connection()
        job.call()
        conclude(job)
    except (InterfaceError, OperationalError):
        raise
    except Exception as error:
        item = Item.objects.filter(pk=job.step.item_id or 0).values_list("public_id", flat=True).first()
        if job.step.item_id and item is None:
            return  # The item was erased meanwhile, and its step with it.
        logger.exception("A %s step raised", job.step.kind, extra={"item": item})
        with suppress(Exception), transaction.atomic():
            job.record()
        _give_up(job, f"Redraft hit an internal error ({type(error).__name__}). The server's log has the details.")


def conclude(job: Job) -> None:
    """Store what the job did, unless its step was cancelled or taken over meanwhile."""
    _end(job, job.finish, record=True)


def release_connection() -> None:
    """Hand a PostgreSQL connection back to the pool. SQLite has no pool and is slow to reopen."""
    if connection.vendor != "sqlite" and not connection.in_atomic_block:
        connection.close()


def _give_up(job: Job, cause: str) -> None:
    _end(job, lambda item: job.give_up(item, cause), record=False)


def _end(job: Job, finish: Callable[[Item | None], Later | None], *, record: bool) -> None:
    step = job.step
    with transaction.atomic():
        if record:
            job.record()
        # Always the item and then its step, as in every transition.
        item = lock(step.item_id) if step.item_id else None
        later = finish(item) if queue.remove(step.pk, step.fence) else None
        if later:
            step.run_at, step.held_by, step.worker = later.at, later.held_by, ""
            step.failures += later.failed
            step.save(force_insert=True)
    if later and later.held_by:
        # The others that wait for the same thing need not each wake up to learn this.
        others = Step.objects.filter(held_by=later.held_by, worker="", run_at__lt=later.at)
        queue.reschedule(others, run_at=later.at)
