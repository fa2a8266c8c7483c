"""Keeping the tallies up to date. They follow the feed of events, and count again each item that it names."""

import time
from collections import Counter, defaultdict
from contextlib import suppress
from datetime import date

from django.db import IntegrityError, transaction
from django.utils import timezone

from reviews.core.event_types import EventType
from reviews.engine.events import feed
from reviews.models import State, Team
from reviews.models.insights import Counted, DayTally, TallyMark

from . import counting

BATCH = 600
"""Events read in one turn."""
TELLING = [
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
    events = feed.between(team, start, end).order_by().values_list("item", "type")
    ids = {item for item, type in events if type in TELLING}
    earlier = Counted.objects.in_bulk(ids)
    changes: defaultdict[tuple[int, date], Counter[str]] = defaultdict(Counter)
    counted = []
    redone = {item for item, type in events if type == EventType.ITEM_REDONE}
    for history in counting.histories(
        [pk for pk in ids if pk not in earlier or earlier[pk].counts is not None or pk in redone]
    ):
        item, counts = history.item, counting.count(history)
        row = earlier.get(item.pk) or Counted(item_id=item.pk, day=timezone.localdate(item.created_at), counts={})
        changes[item.version, row.day].update(counts)
        changes[row.version_id or item.version, row.day].subtract(row.counts)
        row.version_id = item.version
        row.counts = None if item.state in (State.APPROVED, State.DECLINED) else counts
        counted.append(row)
    with transaction.atomic():
        if not TallyMark.objects.filter(team=team, position=start).update(position=end):
            return False
        Counted.objects.bulk_create(
            counted, update_conflicts=True, unique_fields=["item"], update_fields=["version", "counts"]
        )
        _add(changes)
    return True


def _add(changes: dict[tuple[int, date], Counter[str]]) -> None:
    stored = DayTally.objects.filter(version__in={key[0] for key in changes}, day__in={key[1] for key in changes})
    for version, day, counts in stored.values_list("version", "day", "counts"):
        if (version, day) in changes:
            changes[version, day].update(counts)
    rows = [DayTally(version_id=version, day=day, counts=+counts) for (version, day), counts in changes.items()]
    DayTally.objects.bulk_create(
        rows, update_conflicts=True, unique_fields=["version", "day"], update_fields=["counts"]
    )
