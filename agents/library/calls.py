"""Retries, and the log of model calls."""

import random
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

from ..faults import Fault, LastingFault, PassingFault
from ..models.base import Model, Reply, Request, usage_of
from .results import Call

T = TypeVar("T")

LONGEST_WAIT = 120


@dataclass(frozen=True)
class Retries:
    limit: int
    backoff: float

    def run(self, work: Callable[[], T]) -> T:
        """Repeat after passing faults, with growing gaps. One that does not pass becomes lasting."""
        attempt = 0
        while True:
            try:
                return work()
            except PassingFault as fault:
                if attempt >= self.limit or (fault.retry_after or 0) > LONGEST_WAIT:
                    raise LastingFault(f"{fault} (attempts: {attempt + 1})") from fault
                gap = min(self.backoff * 2**attempt * random.uniform(0.75, 1.25), LONGEST_WAIT)
                time.sleep(max(gap, fault.retry_after or 0))
                attempt += 1


@dataclass(frozen=True)
class LoggedModel:
    """Retries each call by itself, so that a writer of many steps does not start over."""

    model: Model
    by: str
    log: list[Call]
    retries: Retries

    def complete(self, request: Request) -> Reply:
        return self.retries.run(lambda: self._attempt(request))

    def _attempt(self, request: Request) -> Reply:
        name, start = getattr(self.model, "name", type(self.model).__name__), time.monotonic()
        try:
            reply = self.model.complete(request)
        except Fault as fault:
            self.log.append(Call(self.by, name, time.monotonic() - start, error=str(fault), **usage_of(fault)))
            raise
        seconds = time.monotonic() - start
        self.log.append(Call(self.by, name, seconds, error=reply.flaw, **usage_of(reply)))
        return reply
