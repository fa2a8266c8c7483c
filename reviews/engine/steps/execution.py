"""One claimed step, from its outside call to its fenced result."""

import logging
from collections.abc import Callable
from contextlib import suppress

from django.db import InterfaceError, OperationalError, transaction
from django.utils import timezone

from reviews.models import Step

from . import queue
from .connections import release_connection
from .job import Job, Later, Obsolete

logger = logging.getLogger(__name__)

MAX_TAKEOVERS = 8


def run(job: Job, may_go_on: Callable[[Job], bool] = lambda job: True) -> None:
    """Take turns until the job ends or waits. `may_go_on` can make it hand its step back between two turns.

    When the database is away this raises, the lease runs out, and the step is taken over.
    """
    with suppress(Obsolete):
        if job.step.takeovers >= MAX_TAKEOVERS:
            _give_up(job, f"A worker stopped {MAX_TAKEOVERS} times during this step.")
            return
        while _take_turn(job):
            if not may_go_on(job):
                queue.put_back(job.step, Later(timezone.now()))
                return


def conclude(job: Job) -> bool:
    """Store what the turn did, unless the step was cancelled or taken over. Returns whether another turn follows."""
    with transaction.atomic():
        job.lock()
        job.record()
        return _finish(job.step, job.finish)


def _take_turn(job: Job) -> bool:
    try:
        job.prepare()
        release_connection()
        job.call()
        return conclude(job)
    except (InterfaceError, OperationalError, Obsolete):
        raise
    except Exception as error:
        logger.exception("A %s step raised", job.step.kind, extra=job.log_fields)
        with suppress(Exception), transaction.atomic():
            job.lock()
            job.record()
        _give_up(job, f"Redraft hit an internal error ({type(error).__name__}). The server's log has the details.")
        return False


@transaction.atomic
def _give_up(job: Job, cause: str) -> None:
    job.lock()
    _finish(job.step, lambda: job.give_up(cause))


def _finish(step: Step, store_result: Callable[[], Later | None]) -> bool:
    if not queue.confirm(step):
        return False
    later = store_result()
    if later is None:
        queue.remove(step)
    elif later.goes_on:
        # The result is stored, so the next turn starts with a clean record.
        step.failures, step.takeovers, step.held_by = 0, 0, ""
        return True
    else:
        queue.put_back(step, later)
    return False
