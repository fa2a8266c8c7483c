"""How the tallies keep durations, so that a median can be read from their sum."""

import math
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from reviews.core.formatting import DAY, HOUR, MINUTE

WIDE_EDGES = (
    *(0, 2, 5, 10, 15, 20, 30, 45),
    *(MINUTE * each for each in (1, 1.5, 2, 3, 5, 10, 15, 30)),
    *(HOUR * each for each in (1, 2, 4, 8, 16)),
    *(DAY * each for each in (1, 2, 4, 7, 14, 30, 30)),
)
"""Stored tallies may name a band by its start's place here. They outlive their items, so cannot be counted again."""


class Band(NamedTuple):
    """So many durations lay between these bounds, in seconds."""

    middle: float
    low: float
    high: float
    size: int
    is_wide: bool = False


def key_of(name: str, seconds: float) -> str:
    """Whole seconds, to two significant digits."""
    return f"{name}|about|{int(float(f'{round(seconds):.2g}'))}"


def bands_in(counts: Mapping[str, int], name: str) -> Iterator[Band]:
    for key, size in counts.items():
        topic, _, place = key.partition("|")
        if topic != name or not size:
            continue
        if place.startswith("about|"):
            seconds = int(place.removeprefix("about|"))
            step = 10 ** (math.floor(math.log10(max(seconds, 10))) - 1)
            yield Band(seconds, max(seconds - step / 2, 0), seconds + step / 2, size)
        elif place.isdigit():
            low, high = WIDE_EDGES[int(place) : int(place) + 2]
            yield Band((low + high) / 2, low, high, size, is_wide=True)
