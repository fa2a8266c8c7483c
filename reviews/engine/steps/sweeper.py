"""The thread in every worker that renews leases, finds work that no message announced, and runs chores."""

import logging
import threading
import time
from collections.abc import Callable
from datetime import timedelta
from functools import partial

from django.conf import settings
from django.db import Error, connection
from django.utils import timezone

from reviews.models import Step, Worker

from . import queue, watching
from .connections import release_connection
from .job import Lane
from .runner import Runner
from .waking import wake
from .workers import SIGN_OF_LIFE_SECONDS

logger = logging.getLogger(__name__)

SWEEP_SECONDS = 0.25
DEAF_AFTER = timedelta(seconds=3)

Schedule = dict[Callable[[], object], float]
"""Functions, each with the seconds between its runs."""


def sweep(runner: Runner) -> None:
    """Send one message for each due step that this worker has an idle thread for, so messages never pile up."""
    waiting: list[Lane] = []
    if Step.objects.filter(run_at__lte=timezone.now()).exists():
        waiting = [lane for lane in Lane for _ in range(runner.startable(lane))]
    now = runner.swept_at = timezone.now()
    runner.unanswered_since = (runner.unanswered_since or now) if waiting else None
    # When no message comes back the broker is down, or this worker's connection to it is. Work goes on without it.
    deaf = runner.unanswered_since and now - runner.unanswered_since > DEAF_AFTER
    if deaf:
        for lane in waiting:
            threading.Thread(target=_drain_directly, args=[runner, lane], name="direct", daemon=True).start()
    for lane in waiting[:1] if deaf else waiting:
        wake(lane)


def _drain_directly(runner: Runner, lane: Lane) -> None:
    try:
        runner.drain(lane)
    finally:
        connection.close()


def sign_of_life(runner: Runner) -> None:
    now = timezone.now()
    Worker.objects.update_or_create(
        name=runner.name,
        defaults={"seen_at": now, "swept_at": runner.swept_at, "concurrency": runner.lanes[Lane.MODEL].capacity},
    )
    Worker.objects.filter(seen_at__lt=now - timedelta(hours=1)).delete()


class Sweeper:
    def __init__(self, runner: Runner, chores: Schedule) -> None:
        self.runner, self.chores = runner, chores
        self._stop = threading.Event()

    def start(self) -> None:
        # Leases get a thread of their own: a frozen broker or a slow chore must not let them lapse.
        schedules: dict[str, Schedule] = {
            "heartbeat": {
                self.runner.renew_leases: settings.REDRAFT_LEASE_SECONDS / 3,
                partial(sign_of_life, self.runner): SIGN_OF_LIFE_SECONDS,
            },
            "sweeper": {partial(sweep, self.runner): SWEEP_SECONDS, queue.follow_clock: 2},
            "previews": {self.runner.watch_model_calls: watching.SECONDS},
            "chores": self.chores,
        }
        for name, schedule in schedules.items():
            threading.Thread(target=self._repeat, args=[schedule], name=name, daemon=True).start()

    def stop(self) -> None:
        self._stop.set()
        Worker.objects.filter(name=self.runner.name).delete()

    def _repeat(self, schedule: Schedule) -> None:
        next_run = dict.fromkeys(schedule, time.monotonic())
        while True:
            task = min(next_run, key=next_run.__getitem__)
            if self._stop.wait(max(0, next_run[task] - time.monotonic())):
                connection.close()
                return
            wait = schedule[task]
            try:
                task()
            except Error as error:
                logger.warning("The database is unavailable (%s).", error)
                connection.close()
                wait = max(wait, 1)
            except Exception:
                logger.exception("%r raised", task)
            release_connection()
            next_run[task] = time.monotonic() + wait
