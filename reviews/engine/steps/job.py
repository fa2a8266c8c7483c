"""What a kind of step implements."""

import random
import threading
from dataclasses import dataclass
from datetime import datetime, timedelta
from enum import StrEnum
from typing import Any, ClassVar, NamedTuple, Self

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
    for_all: bool = False
    """The time also holds for the other steps that wait for `held_by`."""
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
    """The work waits for something, such as a paused provider. It is never given up for that."""

    def __init__(self, cause: str, later: Later) -> None:
        """`cause` is a sentence for people."""
        super().__init__(cause)
        self.cause, self.later = cause, later

    @classmethod
    def until(cls, at: datetime, cause: str, *, key: str) -> Self:
        """`queue.release(key)` ends the wait sooner."""
        return cls(cause, Later(at, held_by=key, for_all=True))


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
        self.stopped = threading.Event()
        """Set once the step has been cancelled or taken over, so that its calls can end."""

    def prepare(self) -> None:
        """Read what `call` needs from the database."""

    def call(self) -> None:
        """Do the slow, outside part, and keep what came of it. No database connection is held meanwhile."""

    def preview(self) -> dict[str, Any]:
        """What `call` has so far, as JSON. Another thread asks for it."""
        return {}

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
