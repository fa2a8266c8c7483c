"""A provider's limits on calls at once and requests per minute, kept in the database so that all workers share them.

Work that has not begun is put off when there is no room, which frees its thread for other providers and costs no
attempt. Work that has made a call already waits in its thread, ahead of all new work.
"""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime, timedelta

from django.conf import settings
from django.db import Error, connection, transaction
from django.utils import timezone

from reviews.engine.steps import queue
from reviews.engine.steps.connections import release_connection
from reviews.engine.steps.job import Hold, Lane
from reviews.engine.steps.waking import wake
from reviews.models import Provider, Step
from reviews.models.providers import Ticket

SHORT_WAIT = timedelta(seconds=0.3)
"""New work waits this long in its thread, since a step that is put off takes a sweep to come back."""
POLL_SECONDS = 0.05
MINUTE = timedelta(seconds=61)
"""A second more, because requests do not all take equally long to arrive."""


class NoRoom(Hold):
    lead = "Waiting for its turn"


def hold_key(provider: Provider) -> str:
    return f"limit:{provider.pk}"


@contextmanager
def turn(provider: Provider | None, *, patient: bool) -> Iterator[None]:
    """Make one call inside this. Unless the caller is `patient`, it raises `Hold` when there is no room."""
    spec = provider.spec if provider else None
    if not (provider and spec and (spec.max_concurrency or spec.requests_per_minute)):
        yield
        return
    call = _Call(provider, spec.max_concurrency, spec.requests_per_minute)
    try:
        call.wait(patient=patient)
        yield
    finally:
        call.leave()


class _Call:
    def __init__(self, provider: Provider, at_once: int | None, per_minute: int | None) -> None:
        self.provider, self.at_once, self.per_minute = provider, at_once, per_minute
        self.row = Provider.objects.filter(pk=provider.pk)
        self.ticket: Ticket | None = None
        self.over = threading.Event()

    def wait(self, *, patient: bool) -> None:
        with self._locked() as earliest:
            self._take_ticket(earliest, patient=patient)
            start = None if patient else self._book(earliest)
        if self.ticket:
            threading.Thread(target=self._renew, args=[self.ticket.pk], name="ticket", daemon=True).start()
        while start is None:
            with self._locked() as earliest:
                start = None if self._is_behind() else self._book(earliest)
            time.sleep(0 if start else POLL_SECONDS)
        time.sleep(max(0, (start - timezone.now()).total_seconds()))

    def leave(self) -> None:
        self.over.set()
        if self.ticket:
            # A reply that is paid for must not be lost with the database; the ticket then lapses by itself.
            with suppress(Error), _briefly():
                Ticket.objects.filter(pk=self.ticket.pk).delete()
                held = Step.objects.filter(held_by=hold_key(self.provider), worker="", run_at__gt=timezone.now())
                first = list(held.order_by("-priority", "rank", "id").values_list("pk", flat=True)[:1])
                if first and queue.reschedule(held.filter(pk__in=first), run_at=timezone.now()):
                    wake(Lane.MODEL)

    @contextmanager
    def _locked(self) -> Iterator[datetime]:
        """Calls to one provider take turns here. Gives the earliest start that its rate allows."""
        with _briefly(), transaction.atomic():
            booked = self.row.select_for_update(no_key=True).values_list("next_call_at", flat=True).first()
            now = timezone.now()
            self.provider.tickets.filter(expires_at__lte=now).delete()
            yield max(now, booked) if booked and self.per_minute else now

    def _take_ticket(self, earliest: datetime, *, patient: bool) -> None:
        now = timezone.now()
        if not patient and earliest > now + SHORT_WAIT:
            raise self._hold(f"{self.per_minute} requests per minute", earliest - SHORT_WAIT)
        if not self.at_once:
            return
        if not patient and self.provider.tickets.count() >= self.at_once:
            # A call that ends wakes the next. This is for the one that never ends, and is the same for a whole second
            # so that the steps that wait are not all rescheduled by each one that joins them.
            until = now.replace(microsecond=0) + timedelta(seconds=1)
            raise self._hold(f"{self.at_once} call{'s' * (self.at_once > 1)} at once", until)
        self.ticket = self.provider.tickets.create(expires_at=queue.lease_end())

    def _is_behind(self) -> bool:
        ticket, limit = self.ticket, self.at_once
        return bool(ticket and limit and self.provider.tickets.filter(pk__lt=ticket.pk).count() >= limit)

    def _book(self, start: datetime) -> datetime:
        if self.per_minute:
            self.row.update(next_call_at=start + MINUTE / self.per_minute)
        return start

    def _hold(self, limit: str, until: datetime) -> Hold:
        cause = f"The provider “{self.provider}” is limited to {limit}."
        return NoRoom(cause, key=hold_key(self.provider), until=until)

    def _renew(self, ticket: int) -> None:
        while not self.over.wait(settings.REDRAFT_LEASE_SECONDS / 3):
            with suppress(Error):
                Ticket.objects.filter(pk=ticket).update(expires_at=queue.lease_end())
            connection.close()


@contextmanager
def _briefly() -> Iterator[None]:

    try:
        yield
    finally:
        release_connection()
