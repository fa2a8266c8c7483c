"""Telling workers that a lane has work. A lost message costs only the wait for the next sweep."""

import logging
import time
from contextvars import ContextVar

from celery import current_app
from django.conf import settings

from .job import Lane

logger = logging.getLogger(__name__)

TASK = "redraft.drain"
QUIET_SECONDS = 5

draining: ContextVar[Lane | None] = ContextVar("draining", default=None)
"""The lane whose next step this thread is about to look for anyway."""

has_local_worker = False
_quiet_until = 0.0


def wake(lane: Lane) -> None:
    global _quiet_until
    if draining.get() == lane:
        draining.set(None)
        return
    # The in-memory broker reaches only this process.
    if not (settings.REDIS_URL or has_local_worker) or time.monotonic() < _quiet_until:
        return
    try:
        with current_app.producer_or_acquire() as producer:
            producer.connection.ensure_connection(max_retries=0)
            current_app.send_task(TASK, [lane.value], producer=producer, ignore_result=True)
    except Exception as error:
        # Without this pause, every request would wait out the timeout of a frozen broker.
        _quiet_until = time.monotonic() + QUIET_SECONDS
        logger.warning("The broker is unreachable (%s). Work is stored and starts when it is back.", error)
