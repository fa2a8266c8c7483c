"""One claimed step, from its outside call to its fenced result."""

import logging
from collections.abc import Callable
from contextlib import suppress

from django.db import InterfaceError, OperationalError, transaction

from reviews.models import Step

from . import queue
from .connections import release_connection
from .job import Job, Later, Obsolete

logger = logging.getLogger(__name__)

MAX_TAKEOVERS = 8


def run(job: Job) -> None:
    """When the database is away this raises, the lease runs out, and the step is taken over."""
    with suppress(Obsolete):
        if job.step.takeovers >= MAX_TAKEOVERS:
            _give_up(job, f"A worker stopped {MAX_TAKEOVERS} times during this step.")
            return
        try:
            job.prepare()
            release_connection()
            job.call()
            conclude(job)
        except (InterfaceError, OperationalError, Obsolete):
            raise
        except Exception as error:
            logger.exception("A %s step raised", job.step.kind, extra=job.log_fields)
            with suppress(Exception), transaction.atomic():
                job.lock()
                job.record()
            _give_up(job, f"Redraft hit an internal error ({type(error).__name__}). The server's log has the details.")


def conclude(job: Job) -> None:
    """Store what the job did, unless its step was cancelled or taken over meanwhile."""
    _end(job, job.finish, record=True)


def _give_up(job: Job, cause: str) -> None:
    _end(job, lambda: job.give_up(cause), record=False)


def _end(job: Job, finish: Callable[[], Later | None], *, record: bool) -> None:
    step = job.step
    with transaction.atomic():
        job.lock()
        if record:
            job.record()
        later = finish() if queue.remove(step.pk, step.fence) else None
        if later:
            step.run_at, step.held_by, step.worker = later.at, later.held_by, ""
            step.failures += later.failed
            step.save(force_insert=True)
    if later and later.held_by:
        # The others that wait for the same thing need not each wake up to learn this.
        others = Step.objects.filter(held_by=later.held_by, worker="", run_at__lt=later.at)
        queue.reschedule(others, run_at=later.at)
