"""By how much a candidate differs from what it is compared with, and how sure that is. Each interval is at 95%."""

import math
from collections.abc import Sequence
from statistics import NormalDist, fmean
from typing import NamedTuple

from .statistics import Interval

RISK = 0.05
FEWEST_PAIRS = 10
FEWEST_IN_GROUP = 20
"""Below these the approximations behind the intervals are poor, so none is given."""
TIGHTEST_AT = 100
"""An interval that may be read at any time must be wider than one that is read once. It is least so at this size."""


class Difference(NamedTuple):
    """Of two means. A mean of nothing is None, and so is the interval of too few."""

    old: float | None
    new: float | None
    interval: Interval | None
    """Of new minus old."""

    @property
    def sign(self) -> int:
        """1 if the new mean is surely higher, -1 if surely lower, and otherwise 0."""
        return (self.interval.low > 0) - (self.interval.high < 0) if self.interval else 0


def paired_means(old: Sequence[float], new: Sequence[float]) -> Difference:
    """Student's interval, for the same items on both sides."""
    gaps = [after - before for before, after in zip(old, new, strict=True)]
    interval = None
    if len(gaps) >= FEWEST_PAIRS:
        interval = _around(fmean(gaps), student(len(gaps) - 1) * math.sqrt(_variance(gaps) / len(gaps)))
    return Difference(_mean(old), _mean(new), interval)


def paired_rates(old: Sequence[bool], new: Sequence[bool]) -> Difference:
    """Bonett and Price's interval, which adds one made-up pair each way, so that a few one-sided pairs prove little."""
    pairs = list(zip(old, new, strict=True))
    size = len(pairs) + 2
    gained, lost = (pairs.count((False, True)) + 1) / size, (pairs.count((True, False)) + 1) / size
    margin = NormalDist().inv_cdf(1 - RISK / 2) * math.sqrt((gained + lost - (gained - lost) ** 2) / size)
    return Difference(_mean(old), _mean(new), _share(gained - lost, margin) if len(pairs) >= FEWEST_PAIRS else None)


def running_means(old: Sequence[float], new: Sequence[float]) -> Difference:
    """For two groups that are still growing: the interval holds however often it is read."""
    fewer = min(len(old), len(new))
    interval = _around(fmean(new) - fmean(old), _running_margin(old, new)) if fewer >= FEWEST_IN_GROUP else None
    return Difference(_mean(old), _mean(new), interval)


def running_rates(old: Sequence[bool], new: Sequence[bool]) -> Difference:
    """The same, with one made-up hit and miss on each side, since a run of hits does not mean that nothing varies."""
    before, after = [*old, False, True], [*new, False, True]
    interval = _share(fmean(after) - fmean(before), _running_margin(before, after))
    return Difference(_mean(old), _mean(new), interval if min(len(old), len(new)) >= FEWEST_IN_GROUP else None)


def running_preference(scores: Sequence[float]) -> Difference:
    """For votes that still come in, each from -1 for the old to 1 for the new. The means are each side's share."""
    padded = [*scores, -1, 1]
    interval = _share(fmean(padded), _running_margin(padded)) if len(scores) >= FEWEST_PAIRS else None
    return Difference(_mean([max(-each, 0) for each in scores]), _mean([max(each, 0) for each in scores]), interval)


def student(freedom: int) -> float:
    """The t that a two-sided interval reaches to."""
    low, high = 0.0, math.pi / 2
    for _ in range(50):
        angle = (low + high) / 2
        low, high = (angle, high) if _within(angle, freedom) < 1 - RISK else (low, angle)
    return math.sqrt(freedom) * math.tan(high)


def _within(angle: float, freedom: int) -> float:
    """The chance that |t| is under sqrt(freedom) * tan(angle): Abramowitz and Stegun, 26.7.3 and 26.7.4."""
    is_odd, cosine = freedom % 2, math.cos(angle)
    total, term = 0.0, cosine if is_odd else 1.0
    for power in range(is_odd, freedom - 1, 2):
        total += term
        term *= cosine * cosine * (power + 1) / (power + 2)
    return (angle + math.sin(angle) * total) * 2 / math.pi if is_odd else math.sin(angle) * total


def _running_margin(*groups: Sequence[float]) -> float:
    """Robbins's normal mixture, as Waudby-Smith and others (2024) use it with an estimated variance."""
    error = math.sqrt(sum(_variance(group) / len(group) for group in groups))
    best = -2 * math.log(RISK)
    weight = min(map(len, groups)) * (best + math.log(best + 1)) / TIGHTEST_AT
    return error * math.sqrt((1 + 1 / weight) * math.log((1 + weight) / RISK**2))


def _variance(values: Sequence[float]) -> float:
    return math.dist(values, [fmean(values)] * len(values)) ** 2 / (len(values) - 1)


def _mean(values: Sequence[float]) -> float | None:
    return fmean(values) if values else None


def _around(middle: float, margin: float) -> Interval:
    return Interval(middle - margin, middle + margin)


def _share(middle: float, margin: float) -> Interval:
    return Interval(max(-1, middle - margin), min(1, middle + margin))
