"""Long polls. Together they hold at most half of a process's web threads, and no database connection."""

import threading
import time
from collections.abc import Callable
from functools import cache

from django.conf import settings
from django.http import HttpRequest, HttpResponse

from reviews.engine.steps.connections import release_connection

LONGEST = 60
POLL_SECONDS = 0.25


def wait_until(ready: Callable[[], bool], seconds: int, request: HttpRequest, response: HttpResponse) -> None:
    """Return when `ready` or after `seconds`. With no thread to spare, return at once and set Retry-After."""
    if not seconds or ready():
        return
    slots = _slots(settings.REDRAFT_WEB_THREADS // 2)
    if not (request.META.get("wsgi.multithread") and slots.acquire(blocking=False)):
        response["Retry-After"] = "1"
        return
    try:
        end = time.monotonic() + seconds
        while (left := end - time.monotonic()) > 0:
            release_connection()
            time.sleep(min(POLL_SECONDS, left))
            if ready():
                return
    finally:
        slots.release()


@cache
def _slots(count: int) -> threading.Semaphore:
    return threading.Semaphore(count)
