"""A provider's limits on calls at once and requests per minute, kept in the database so that all workers share them.

Work that finds no room is put off, which frees its thread and costs no attempt, and is woken when it is its turn.
Only work that cannot be put off, such as a writer between two tools, waits in its thread, ahead of all other work.
"""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime, timedelta
from functools import cache, partial

from django.conf import settings
from django.db import Error, connection, transaction
from django.db.models import CharField, Exists, OuterRef, QuerySet, Value
from django.db.models.functions import Cast, Concat
from django.utils import timezone

from reviews.engine.steps import queue
from reviews.engine.steps.connections import release_connection
from reviews.engine.steps.job import Hold, Lane, Later
from reviews.engine.steps.waking import wake
from reviews.models import Provider, Step
from reviews.models.providers import Ticket

KEY_PREFIX = "limit:"
SHORT_WAIT = timedelta(seconds=0.3)
"""New work waits this long in its thread, since a step that is put off takes a sweep to come back."""
UNTIL_WOKEN = timedelta(days=1)
RECHECK_SECONDS = 0.5
"""How soon a place is noticed that another process has freed, or that a killed one held."""
MINUTE = timedelta(seconds=61)
"""A second more, because requests do not all take equally long to arrive."""

_held_tickets: set[int] = set()
_place_freed = threading.Condition()


class NoRoom(Hold):
    """The provider's limits allow no call now."""


def hold_key(provider: Provider) -> str:
    return f"{KEY_PREFIX}{provider.pk}"


@contextmanager
def turn(provider: Provider | None, *, patient: bool) -> Iterator[None]:
    """Make one call inside this. Unless the caller is `patient`, it raises `NoRoom` when there is none."""
    limits = _Limits(provider) if provider else None
    if not (limits and (limits.at_once or limits.per_minute)):
        yield
        return
    ticket = None
    try:
        with limits.locked() as earliest:
            if not patient:
                limits.require_room(earliest)
            ticket = limits.take_ticket()
            start = limits.book(earliest, ticket)
        while start is None:
            with _place_freed:
                _place_freed.wait(RECHECK_SECONDS)
            with limits.locked() as earliest:
                start = limits.book(earliest, ticket)
        time.sleep(max(0, (start - timezone.now()).total_seconds()))
        yield
    finally:
        if ticket:
            limits.leave(ticket)


def offer_places() -> None:
    """A chore. Calls wake their successors; this covers a killed worker, and a step put off just as room came."""
    key = Concat(Value(KEY_PREFIX), Cast(OuterRef("pk"), CharField()))
    for provider in Provider.objects.filter(Exists(Step.objects.filter(held_by=key))):
        limits = _Limits(provider)
        with limits.locked() as earliest:
            limits.wake_next(earliest)


class _Limits:
    def __init__(self, provider: Provider) -> None:
        spec = provider.spec
        self.at_once = spec.max_concurrency if spec else None
        self.per_minute = spec.requests_per_minute if spec else None
        self.provider = provider

    @property
    def row(self) -> QuerySet[Provider]:
        return Provider.objects.filter(pk=self.provider.pk)

    @contextmanager
    def locked(self) -> Iterator[datetime]:
        """Calls to one provider take turns here. Gives the earliest start that its rate allows."""
        try:
            with transaction.atomic():
                booked = self.row.select_for_update(no_key=True).values_list("next_call_at", flat=True).first()
                now = timezone.now()
                lease_end = queue.lease_end() + MINUTE
                # What lies further ahead than a lease, or than any queue of calls, dates from a clock since set back.
                self.provider.tickets.exclude(expires_at__range=(now, lease_end)).delete()
                is_booked = self.per_minute and booked and now < booked < now + 30 * MINUTE
                yield booked if booked and is_booked else now
        finally:
            release_connection()

    def require_room(self, earliest: datetime) -> None:
        if earliest > timezone.now() + SHORT_WAIT:
            raise self._no_room(f"{self.per_minute} request{'s' * (self.per_minute != 1)} per minute")
        if self.at_once and self.provider.tickets.count() >= self.at_once:
            raise self._no_room(f"{self.at_once} call{'s' * (self.at_once > 1)} at once")

    def take_ticket(self) -> Ticket | None:
        if not self.at_once:
            return None
        ticket = self.provider.tickets.create(expires_at=queue.lease_end())
        with _place_freed:
            _start_renewing()
            _held_tickets.add(ticket.pk)
        return ticket

    def book(self, start: datetime, ticket: Ticket | None) -> datetime | None:
        """When the call may start. None while older tickets fill every place."""
        if ticket and self.at_once and self.provider.tickets.filter(pk__lt=ticket.pk).count() >= self.at_once:
            return None
        if self.per_minute:
            following = start + MINUTE / self.per_minute
            self.row.update(next_call_at=following)
            self.wake_next(following)
        return start

    def leave(self, ticket: Ticket) -> None:
        # A reply that is paid for must not be lost with the database; the ticket then lapses by itself.
        with suppress(Error), self.locked() as earliest:
            Ticket.objects.filter(pk=ticket.pk).delete()
            self.wake_next(earliest)
        with _place_freed:
            _held_tickets.discard(ticket.pk)
            _place_freed.notify_all()

    def wake_next(self, earliest: datetime) -> None:
        """Make the most urgent of the waiting steps due in time for the places that are free."""
        free = max(0, self.at_once - self.provider.tickets.count()) if self.at_once else 1
        waiting = Step.objects.filter(held_by=hold_key(self.provider), worker="").order_by(*queue.URGENCY)
        lanes = dict(waiting.values_list("pk", "lane")[: min(free, 1) if self.per_minute else free])
        at = earliest - SHORT_WAIT
        if lanes and queue.reschedule(Step.objects.filter(pk__in=lanes, worker="", run_at__gt=at), run_at=at):
            for lane in lanes.values():
                transaction.on_commit(partial(wake, Lane(lane)))

    def _no_room(self, limit: str) -> NoRoom:
        cause = f"The provider “{self.provider}” is limited to {limit}, and other work is ahead."
        return NoRoom(cause, Later(timezone.now() + UNTIL_WOKEN, held_by=hold_key(self.provider)))


@cache
def _start_renewing() -> None:
    """One thread renews all the tickets of a process, which need not be a worker."""
    threading.Thread(target=_renew_tickets, name="tickets", daemon=True).start()


def _renew_tickets() -> None:
    while True:
        time.sleep(settings.REDRAFT_LEASE_SECONDS / 3)
        with _place_freed:
            held = list(_held_tickets)
        if held:
            with suppress(Error):
                Ticket.objects.filter(pk__in=held).update(expires_at=queue.lease_end())
            connection.close()
