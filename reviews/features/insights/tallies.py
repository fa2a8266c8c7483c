"""Keeping the tallies up to date. They follow the feed of events, and count again each item that it names."""

import time
from collections import Counter, defaultdict
from collections.abc import Container
from contextlib import suppress
from datetime import date

from django.db import IntegrityError, transaction
from django.utils import timezone

from reviews.core.event_types import EventType
from reviews.engine.events import feed
from reviews.models import State, Team
from reviews.models.insights import Counted, DayTally, TallyMark

from . import counting
from .histories import ItemHistory, histories_of

BATCH = 600
"""Events read in one turn."""
COUNTED_EVENTS = [
    EventType.ITEM_READY,
    EventType.ITEM_APPROVED,
    EventType.ITEM_ENDORSED,
    EventType.ITEM_UNDONE,
    EventType.ITEM_REJECTED,
    EventType.ITEM_DECLINED,
    EventType.ITEM_CANCELLED,
    EventType.ITEM_FAILED,
    EventType.ITEM_REDONE,
    EventType.ITEM_STAGE_PASSED,
    EventType.ITEM_FALSE_CLAIM,
]

Changes = defaultdict[tuple[int, date], Counter[str]]
"""What to add to the tallies, by version and day."""


def keep_up() -> None:
    """A chore, which leaves little for a page to count when it opens."""
    for team in Team.objects.all():
        catch_up(team, seconds=1)


def catch_up(team: Team, *, seconds: float) -> bool:
    """Count what has happened, and return whether that was all of it. No new turn starts after `seconds`."""
    deadline = time.monotonic() + seconds
    while True:
        all_placed = feed.catch_up(team, batches=1)
        head = feed.head(team)
        start = TallyMark.objects.get_or_create(team=team)[0].position
        end = min(head, start + BATCH)
        # An item that is erased meanwhile spoils the turn, which is then taken again without it.
        with suppress(IntegrityError):
            if (start >= head or _take_turn(team, start, end)) and end == head and all_placed:
                return True
        if time.monotonic() >= deadline:
            return False


def _take_turn(team: Team, start: int, end: int) -> bool:
    """Reading holds no lock. Of two who count the same events, only the first to move the mark stores anything."""
    events = feed.between(team, start, end).order_by().values_list("pk", "item", "type")
    ids = {item for _, item, type in events if type in COUNTED_EVENTS}
    redos = {pk: item for pk, item, type in events if type == EventType.ITEM_REDONE}
    earlier = Counted.objects.in_bulk(ids)
    final = {pk for pk, row in earlier.items() if row.counts is None}.difference(redos.values())
    changes: Changes = defaultdict(Counter)
    counted = []
    for pk, histories in histories_of(ids - final).items():
        row = earlier.get(pk) or Counted(item_id=pk, day=timezone.localdate(histories[0].item.created_at), counts={})
        _recount(row, histories, redos, changes)
        counted.append(row)
    with transaction.atomic():
        if not TallyMark.objects.filter(team=team, position=start).update(position=end):
            return False
        Counted.objects.bulk_create(
            counted, update_conflicts=True, unique_fields=["item"], update_fields=["version", "counts"]
        )
        _add(changes)
    return True


def _recount(row: Counted, histories: list[ItemHistory], redos: Container[int], changes: Changes) -> None:
    """Replace what the item has added. What a redo ended is added for good, in the turn that has the redo's event."""
    *ended, current = histories
    # Rows from 0.1.0 have no version, and there a cancelled item was counted for good.
    was_counted_as_cancelled = row.counts is None and row.version_id is None
    for history in ended[1:] if was_counted_as_cancelled else ended:
        if history.ended_by in redos:
            # The redo has deleted the record of its examples.
            history.had_examples = any(key.startswith("examples|") for key in row.counts or ())
            changes[history.item.version, row.day].update(counting.count(history))
    if row.counts is None and not was_counted_as_cancelled:
        return
    counts = counting.count(current)
    changes[row.version_id or histories[0].item.version, row.day].subtract(row.counts)
    changes[current.item.version, row.day].update(counts)
    row.version_id = current.item.version
    row.counts = None if current.item.state in (State.APPROVED, State.DECLINED) else counts


def _add(changes: Changes) -> None:
    stored = DayTally.objects.filter(version__in={key[0] for key in changes}, day__in={key[1] for key in changes})
    for version, day, counts in stored.values_list("version", "day", "counts"):
        if (version, day) in changes:
            changes[version, day].update(counts)
    rows = [DayTally(version_id=version, day=day, counts=+counts) for (version, day), counts in changes.items()]
    DayTally.objects.bulk_create(
        rows, update_conflicts=True, unique_fields=["version", "day"], update_fields=["counts"]
    )
