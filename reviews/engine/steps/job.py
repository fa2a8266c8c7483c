"""What a kind of step implements."""

import random
from dataclasses import dataclass
from datetime import datetime, timedelta
from enum import StrEnum
from typing import ClassVar, NamedTuple

from django.utils import timezone

from agents.faults import Postponed
from reviews.models import Step


class Lane(StrEnum):
    """Each lane has threads of its own in every worker, so that slow work in one never starves another."""

    MODEL = "model"
    DELIVERY = "delivery"
    QUICK = "quick"
    TRIAGE = "triage"
    BULK = "bulk"


class StepKind(NamedTuple):
    """Declared by the module that enqueues it. `reviews.tasks` says which job runs it."""

    name: str
    lane: Lane


@dataclass(frozen=True)
class Later:
    """Run this step again."""

    at: datetime
    failed: bool = False
    held_by: str = ""
    goes_on: bool = False

    @classmethod
    def at_once(cls) -> "Later":
        """The same job goes on under the same lease, unless more urgent work is waiting for its thread."""
        return cls(timezone.now(), goes_on=True)

    @classmethod
    def retry(cls, seconds: float, *, at_least: float | None = None) -> "Later":
        """After a failure, with jitter so that steps which failed together do not return together."""
        wait = max(seconds * random.uniform(0.9, 1.1), at_least or 0)
        return cls(timezone.now() + timedelta(seconds=wait), failed=True)


class Hold(Postponed):
    """The work waits for something, such as a paused provider. That is not a failure and is never given up."""

    lead = "Waiting"

    def __init__(self, cause: str, *, key: str, until: datetime) -> None:
        """`cause` is a sentence. `queue.release(key)` ends the wait before `until`."""
        super().__init__(f"{self.lead}: {cause[:1].lower()}{cause[1:]}")
        self.cause = cause
        self.later = Later(until, held_by=key)


class Obsolete(Exception):
    """What the step was about has been deleted, and the step with it."""


class Job:
    """A step's work, in turns. A turn is `prepare`, `call`, then `lock`, `record` and `finish` in one transaction.

    A crash may repeat `prepare` and `call`. `finish` takes effect once.
    """

    deadline: ClassVar[timedelta] = timedelta(hours=1)
    """A turn's lease is renewed for this long; after that another worker may take the step."""

    def __init__(self, step: Step) -> None:
        self.step = step
        self.log_fields: dict[str, str] = {}
        """Added to the log line if the job raises."""

    def prepare(self) -> None:
        """Read what `call` needs from the database."""

    def call(self) -> None:
        """Do the slow, outside part, and keep what came of it. No database connection is held meanwhile."""

    def lock(self) -> None:
        """Lock the rows that others lock before they touch this step. One order everywhere rules out a deadlock."""

    def record(self) -> None:
        """Store what is true even when the step was cancelled or taken over, such as what it cost."""

    def finish(self) -> Later | None:
        """Store the result. None ends the step."""
        raise NotImplementedError

    def give_up(self, cause: str) -> Later | None:
        """Called in place of `finish` when the step raised or keeps killing its worker. It must leave a trace."""
        raise NotImplementedError
