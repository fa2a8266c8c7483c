"""One import's file, with what has become of each row."""

import heapq
from collections.abc import Iterator
from typing import NamedTuple

from django.db.models import Count

from reviews.models import WORKING, State
from reviews.models.imports import Import
from reviews.web.sheets import Line, Sheet, outcome_of

from . import storing

PAGE = 500
SKIPPED, NOT_STARTED = "skipped", "not_started"
_SHARES = (
    ("approved", "Approved", [State.APPROVED]),
    ("in_review", "In review", [State.IN_REVIEW]),
    ("working", "Drafting", WORKING),
    ("awaiting_revision", "Awaiting revision", [State.AWAITING_REVISION]),
    ("failed", "Failed", [State.FAILED]),
    ("declined", "Declined", [State.DECLINED]),
    ("cancelled", "Cancelled", [State.CANCELLED]),
)


class Share(NamedTuple):
    state: str
    """As the Items page's filter has it."""
    label: str
    number: int
    start: int
    """How many items the shares before it have."""


def shares(upload: Import) -> list[Share]:
    """How many of its items are in each state that any is in."""
    counts = dict(upload.items().values_list("state").annotate(Count("pk")))
    found: list[Share] = []
    for name, label, states in _SHARES:
        if number := sum(counts.get(state, 0) for state in states):
            found.append(Share(name, label, number, sum(each.number for each in found)))
    return found


def sheet_of(upload: Import) -> Sheet:
    """Its rows must not move from waiting to stored meanwhile, so the import is stopped or done."""
    lines = heapq.merge(_stored(upload), _waiting(upload), key=lambda numbered: numbered[0])
    return Sheet(upload.headings, (line for _, line in lines), upload.items())


def _stored(upload: Import) -> Iterator[tuple[int, Line]]:
    rows, last = upload.rows.order_by("number").values_list("number", "cells", *outcome_of("item__")), -1
    while page := list(rows.filter(number__gt=last)[:PAGE]):
        last = page[-1][0]
        yield from ((number, Line(cells, state or SKIPPED, *approved)) for number, cells, state, *approved in page)


def _waiting(upload: Import) -> Iterator[tuple[int, Line]]:
    parts = upload.parts.filter(check_id=upload.check_id, is_new=True)
    for pk in list(parts.order_by("pk").values_list("pk", flat=True)):
        for data in parts.filter(pk=pk).values_list("data", flat=True):
            yield from ((entry.number, Line(entry.cells, NOT_STARTED)) for entry in storing.unpack(data))
