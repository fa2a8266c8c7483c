"""The shapes of the charts. Every coordinate is a percentage, so a chart takes any width while its text stays sharp."""

import math
from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import NamedTuple

from .durations import WIDE_EDGES
from .figures import Estimate, Figures
from .report import Period

MOST_LABELS = 5
OUTCOMES = {
    "first|approved": ("approved", "Approved first time"),
    "first|edited": ("edited", "Edited"),
    "first|rejected": ("rejected", "Rejected"),
    "first|declined": ("declined", "Declined"),
    "automatic": ("automatic", "Approved automatically"),
}


class Bar(NamedTuple):
    series: str
    y: str
    height: str


class Column(NamedTuple):
    left: str
    middle: str
    label: str
    title: str
    bars: Sequence[Bar] = ()
    point: tuple[str, ...] = ()
    """The heights of a value and of the ends of its interval."""


class Chart(NamedTuple):
    ticks: list[str]
    """From the top, the middle and the bottom."""
    width: str
    columns: list[Column]
    lines: Sequence[tuple[str, str, str, str]] = ()


def outcomes(periods: Sequence[Period]) -> Chart | None:
    most = max(sum(period.figures.count(key) for key in OUTCOMES) for period in periods)
    if not most:
        return None
    top, columns = 2 * math.ceil(_round_up(most / 2)), []
    for index, period in enumerate(periods):
        bars, told, below = [], [], 0
        for key, (series, name) in OUTCOMES.items():
            if size := period.figures.count(key):
                below += size
                bars.append(Bar(series, _percent(1 - below / top), _percent(size / top)))
                told.append(f"{size:,} {name.lower()}")
        columns.append(_column(periods, index, ", ".join(told) or "no decisions")._replace(bars=bars))
    return Chart([f"{top:,}", f"{top // 2:,}", "0"], _percent(_width(periods)), columns)


def trend(
    periods: Sequence[Period],
    figure: Callable[[Figures], Estimate | None],
    words: Callable[[float], str],
    *,
    of_time: bool = False,
) -> Chart | None:
    """A point with its interval for each period that has enough decisions. None when no period has."""
    values = [figure(period.figures) for period in periods]
    half = max((value.high for value in values if value), default=0) / 2
    if not half:
        return None
    top = 2 * (_round_time(half) if of_time else _round_up(half))
    columns = [
        _column(periods, index, words(value.value))._replace(point=tuple(_percent(1 - each / top) for each in value))
        if value
        else _column(periods, index, "too few decisions")
        for index, value in enumerate(values)
    ]
    lines = [
        (one.middle, one.point[0], other.middle, other.point[0])
        for one, other in pairwise(columns)
        if one.point and other.point
    ]
    return Chart([words(top), words(top / 2), "0"], _percent(_width(periods)), columns, lines)


def _width(periods: Sequence[Period]) -> float:
    return min(0.62 / len(periods), 0.09)


def _column(periods: Sequence[Period], index: int, told: str) -> Column:
    period, middle = periods[index], (index + 0.5) / len(periods)
    every = math.ceil(len(periods) / MOST_LABELS)
    label = period.short if index % every == every // 2 else ""
    return Column(_percent(middle - _width(periods) / 2), _percent(middle), label, f"{period.label}: {told}")


def _round_up(value: float) -> float:
    unit = 10.0 ** math.floor(math.log10(value))
    return next(step * unit for step in (1, 1.5, 2, 3, 4, 5, 6, 8, 10) if step * unit >= value * (1 - 1e-9))


def _round_time(seconds: float) -> float:
    return next((edge for edge in WIDE_EDGES if edge >= seconds), seconds)


def _percent(share: float) -> str:
    return f"{share * 100:.2f}%"
