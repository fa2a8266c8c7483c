"""A worker process's threads: how many each lane may use, and which steps they hold."""

import logging
import os
import secrets
import socket
import threading
import time
from collections import Counter
from collections.abc import Callable
from copy import deepcopy
from datetime import datetime

from django.conf import settings
from django.db import Error, connection
from django.utils import timezone

from reviews.models import Step

from . import execution, queue, shares, watching
from .connections import release_connection
from .job import Job, Lane

logger = logging.getLogger(__name__)


def host() -> str:
    return socket.gethostname()[:60]


class Runner:
    def __init__(self, job_for: Callable[[Step], Job], concurrency: int | None = None) -> None:
        self._job_for = job_for
        self.name = f"{host()}:{os.getpid()}:{secrets.token_hex(3)}"
        self.lanes = shares.for_each_lane(concurrency or settings.REDRAFT_CONCURRENCY)
        self.swept_at: datetime | None = None
        self.unanswered_since: datetime | None = None
        """Since when the sweeper has been sending messages without this worker receiving any."""
        self.stopping = threading.Event()
        self._threads: Counter[Lane] = Counter()
        self._running: dict[Job, datetime] = {}
        self._last_group: dict[Lane, str] = {}
        self._lock = threading.Lock()
        self._claiming = {lane: threading.Lock() for lane in Lane}

    def drain(self, lane: Lane) -> int:
        """Run the lane's due steps until none is left that may start. Returns how many ran."""
        with self._lock:
            if self._threads[lane] >= self.lanes[lane].threads:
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

    def startable(self, lane: Lane) -> int:
        """How many due steps this worker could start now, beyond those that its threads are about to claim."""
        with self._lock:
            planned = deepcopy(self.lanes[lane])
            count = planned.running.total() - self._threads[lane]
        for first in queue.first_of_each_group(lane):
            if room := planned.room_for(first.group):
                found = len(queue.due(lane).filter(group=first.group).values_list("pk")[:room])
                planned.running[first.group] += found
                count += found
            if planned.running.total() >= planned.threads:
                break
        return max(count, 0)

    def renew_leases(self) -> None:
        now = timezone.now()
        with self._lock:
            held = [job.step.pk for job, deadline in self._running.items() if now < deadline]
        if held:
            queue.reschedule(Step.objects.filter(pk__in=held, worker=self.name), run_at=queue.lease_end())

    def watch_model_calls(self) -> None:
        with self._lock:
            jobs = [job for job in self._running if job.step.lane == Lane.MODEL]
        watching.exchange(jobs)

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
        # Threads claim one at a time, so that a group stays within its share. The one whose turn it is may need the
        # very connection that this one holds.
        release_connection()
        with self._claiming[lane]:
            while step := self._next(lane):
                if queue.claim(step, self.name):
                    return self._start(step)
        return None

    def _next(self, lane: Lane) -> Step | None:
        """Groups take turns, whatever their age and size."""
        for step in queue.first_of_each_group(lane, after=self._last_group.get(lane)):
            with self._lock:
                if self.lanes[lane].room_for(step.group):
                    return step
        return None

    def _start(self, step: Step) -> Job:
        job, lane = self._job_for(step), Lane(step.lane)
        with self._lock:
            self._last_group[lane] = step.group
            self.lanes[lane].start(step.group)
            self._running[job] = timezone.now() + job.deadline
        return job

    def _may_go_on(self, job: Job) -> bool:
        """Between two turns a job gives way to more urgent work of its group, unless an idle thread can take that."""
        with self._lock:
            has_room = self.lanes[Lane(job.step.lane)].room_for(job.step.group)
        if self.stopping.is_set() or (not has_room and queue.has_more_urgent(job.step)):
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
                self.lanes[Lane(job.step.lane)].end(job.step.group)
