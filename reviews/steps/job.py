"""What a kind of step implements."""

import random
from dataclasses import dataclass
from datetime import datetime, timedelta
from enum import StrEnum
from typing import ClassVar

from django.utils import timezone

from agents.faults import Postponed

from ..models import Item, Step


class Lane(StrEnum):
    """Each lane has threads of its own in every worker, so that slow work in one never starves another."""

    MODEL = "model"
    DELIVERY = "delivery"
    QUICK = "quick"
    TRIAGE = "triage"
    BULK = "bulk"


@dataclass(frozen=True)
class Later:
    """Run this step again."""

    at: datetime
    failed: bool = False
    held_by: str = ""

    @classmethod
    def retry(cls, seconds: float, *, at_least: float | None = None) -> "Later":
        """After a failure, with jitter so that steps which failed together do not return together."""
        wait = max(seconds * random.uniform(0.9, 1.1), at_least or 0)
        return cls(timezone.now() + timedelta(seconds=wait), failed=True)


class Hold(Postponed):
    """The work waits for something, such as a paused provider. That is not a failure and is never given up."""

    def __init__(self, reason: str, *, key: str, until: datetime) -> None:
        super().__init__(reason)
        self.later = Later(until, held_by=key)


class Job:
    """One run of a step: `prepare`, `call`, then `record` and `finish` in one transaction.

    A crash may repeat `prepare` and `call`. `finish` takes effect once.
    """

    deadline: ClassVar[timedelta] = timedelta(hours=1)
    """The lease is renewed for this long; after that another worker may take the step."""

    def __init__(self, step: Step) -> None:
        self.step = step

    def prepare(self) -> None:
        """Read what `call` needs from the database."""

    def call(self) -> None:
        """Do the slow, outside part, and keep what came of it. No database connection is held meanwhile."""

    def record(self) -> None:
        """Store what is true even when the step was cancelled or taken over, such as what it cost."""

    def finish(self, item: Item | None) -> Later | None:
        """Store the result. `item` is the step's item, freshly read and locked."""
        raise NotImplementedError

    def give_up(self, item: Item | None, cause: str) -> Later | None:
        """Called in place of `finish` when the step raised or keeps killing its worker. It must leave a trace."""
        raise NotImplementedError
