"""A worker process's threads: how many each lane may use, and which steps they hold."""

import logging
import os
import secrets
import socket
import threading
import time
from collections import Counter
from collections.abc import Callable
from contextlib import nullcontext
from datetime import datetime

from django.conf import settings
from django.db import Error, connection
from django.utils import timezone

from reviews.models import Step

from . import execution, queue
from .connections import release_connection
from .job import Job, Lane

logger = logging.getLogger(__name__)

GROUP_SHARE = 4
"""Threads that one group, such as one webhook endpoint, may hold in a worker."""


def host() -> str:
    return socket.gethostname()[:60]


class Runner:
    def __init__(self, job_for: Callable[[Step], Job], concurrency: int | None = None) -> None:
        self._job_for = job_for
        self.name = f"{host()}:{os.getpid()}:{secrets.token_hex(3)}"
        self.capacity = dict.fromkeys(Lane, 8) | {
            Lane.MODEL: concurrency or settings.REDRAFT_CONCURRENCY,
            Lane.DELIVERY: 32,
            Lane.TRIAGE: 16,
            Lane.BULK: 4,
        }
        self.swept_at: datetime | None = None
        self.unanswered_since: datetime | None = None
        """Since when the sweeper has been sending messages without this worker receiving any."""
        self.stopping = threading.Event()
        self._threads: Counter[Lane] = Counter()
        self._running: dict[Job, datetime] = {}
        self._lock = threading.Lock()
        self._claiming = {lane: threading.Lock() for lane in Lane}

    def drain(self, lane: Lane) -> int:
        """Run the lane's due steps, most urgent first, until none is left. Returns how many ran."""
        with self._lock:
            if not self.idle(lane):
                return 0
            self._threads[lane] += 1
        count = 0
        try:
            while not self.stopping.is_set() and (job := self._claim(lane)):
                count += 1
                self._run(job)
        except Error as error:
            logger.warning("The database is unavailable (%s). The step will be taken up again.", error)
            connection.close()
        finally:
            release_connection()
            with self._lock:
                self._threads[lane] -= 1
        return count

    def drain_all(self) -> None:
        """Run everything that is due, in this thread."""
        while sum(self.drain(lane) for lane in Lane):
            pass

    def idle(self, lane: Lane) -> int:
        return self.capacity[lane] - self._threads[lane]

    def full_groups(self) -> list[str]:
        """Once half of the delivery lane is busy a group gets one thread, so that many slow ones still leave room."""
        with self._lock:
            steps = [job.step for job in self._running]
        crowded = sum(step.lane == Lane.DELIVERY for step in steps) * 2 >= self.capacity[Lane.DELIVERY]
        groups = Counter((step.lane, step.group) for step in steps if step.group)
        return [
            group
            for (lane, group), count in groups.items()
            if count >= GROUP_SHARE or (crowded and lane == Lane.DELIVERY)
        ]

    def renew_leases(self) -> None:
        now = timezone.now()
        with self._lock:
            held = [job.step.pk for job, deadline in self._running.items() if now < deadline]
        if held:
            queue.reschedule(Step.objects.filter(pk__in=held, worker=self.name), run_at=queue.lease_end())

    def wait_until_idle(self) -> None:
        while self._threads.total():
            time.sleep(0.1)

    def abandon(self) -> None:
        """Stop claiming, and hand back the steps in flight so that the next start need not wait for their leases."""
        self.stopping.set()
        for claiming in self._claiming.values():
            with claiming:
                pass
        queue.reschedule(Step.objects.filter(worker=self.name), worker="", run_at=timezone.now())

    def _claim(self, lane: Lane) -> Job | None:
        # Turns keep a group within its share. The model lane has many threads, which would only queue up here.
        in_turn = lane != Lane.MODEL or connection.vendor == "sqlite"
        if in_turn:
            # The thread whose turn it is may need the very connection that this one holds.
            release_connection()
        with self._claiming[lane] if in_turn else nullcontext():
            step = queue.claim(lane, self.name, skip_groups=self.full_groups())
            if step is None:
                return None
            job = self._job_for(step)
            with self._lock:
                self._running[job] = timezone.now() + job.deadline
            return job

    def _may_go_on(self, job: Job) -> bool:
        """Between two turns a job gives way to more urgent work, unless an idle thread can take that."""
        lane = Lane(job.step.lane)
        if self.stopping.is_set() or (not self.idle(lane) and queue.has_more_urgent(job.step)):
            return False
        with self._lock:
            self._running[job] = timezone.now() + job.deadline
        return True

    def _run(self, job: Job) -> None:
        try:
            execution.run(job, self._may_go_on)
        finally:
            with self._lock:
                del self._running[job]
