"""Requests a minute for each key, counted across all web processes.

A process takes a key's allowance from the database a hundredth at a time and hands it out from memory, so most
requests cost no query. Redis plays no part.
"""

import threading
import time

from django.conf import settings
from django.db import transaction

from reviews.core.errors import Refused
from reviews.models import ApiKey
from reviews.models.requests import RequestCount

SHARES = 100


class RateLimited(Refused):
    status, code = 429, "rate_limited"

    def __init__(self, retry_after: int) -> None:
        super().__init__(f"A key may make {settings.REDRAFT_API_RATE:,} requests a minute. Wait {retry_after} s.")
        self.retry_after = retry_after


class Limiter:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._minute = 0
        self._in_hand: dict[str, int] = {}
        self._spent: set[str] = set()

    def admit(self, key: ApiKey) -> None:
        minute, second = divmod(int(time.time()), 60)
        with self._lock:
            if minute != self._minute:
                self._minute, self._in_hand, self._spent = minute, {}, set()
            in_hand, spent = self._in_hand, self._spent
            if in_hand.get(key.digest):
                in_hand[key.digest] -= 1
                return
        # Outside the lock, so that one key's wait for the database holds up no other key.
        granted = 0 if key.digest in spent else _take_share(key, minute)
        with self._lock:
            left = in_hand.get(key.digest, 0) + granted
            if not left:
                spent.add(key.digest)
                raise RateLimited(60 - second)
            in_hand[key.digest] = left - 1


@transaction.atomic
def _take_share(key: ApiKey, minute: int) -> int:
    count, _ = RequestCount.objects.select_for_update().get_or_create(key=key)
    # A process whose clock is a little behind must not start the count again.
    if count.minute not in (minute, minute + 1):
        count.minute, count.used = minute, 0
    granted = max(0, min(settings.REDRAFT_API_RATE // SHARES or 1, settings.REDRAFT_API_RATE - count.used))
    count.used += granted
    count.save()
    return granted


limiter = Limiter()
