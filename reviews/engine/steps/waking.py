"""Telling workers that a lane has work. A lost message costs only the wait for the next sweep.

One thread publishes, on a connection of its own. Callers hold a database connection and perhaps a request, so they
must never wait for a broker that is frozen, nor for a turn in Celery's connection pool.
"""

import logging
import threading
import time
from contextlib import suppress
from functools import cache
from queue import Full, Queue

from celery import current_app
from django.conf import settings

from .job import Lane

logger = logging.getLogger(__name__)

TASK = "redraft.drain"
RECONNECT_SECONDS = 2


has_local_worker = False
_outbox: Queue[Lane] = Queue(maxsize=256)
_starting = threading.Lock()


def wake(lane: Lane) -> None:
    # The in-memory broker reaches only this process.
    if settings.REDIS_URL or has_local_worker:
        with _starting:
            _start_publisher()
        with suppress(Full):
            _outbox.put_nowait(lane)


@cache
def _start_publisher() -> None:
    threading.Thread(target=_publish, name="publisher", daemon=True).start()


def _publish() -> None:
    reachable = True
    while True:
        try:
            with current_app.connection_for_write() as connection:
                connection.ensure_connection(max_retries=0)
                producer = current_app.amqp.Producer(connection, auto_declare=False)
                while True:
                    current_app.send_task(TASK, [_outbox.get().value], producer=producer, ignore_result=True)
                    reachable = True
        except Exception as error:
            if reachable:
                logger.warning("The broker is unreachable (%s). Workers find new work by sweeping meanwhile.", error)
            reachable = False
            time.sleep(RECONNECT_SECONDS)
