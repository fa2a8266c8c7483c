"""Whether people's decisions show a miss rate below a tolerance. A miss is a passed draft not approved unedited."""

import math
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from .statistics import Rate, anytime_upper_bound, lower_bound, upper_bound

LATEST = 20
"""So many of the newest decisions are judged once more, so that a good past cannot hide a sudden change."""
CLOSER_LOOK = 10
"""After a miss, so many drafts in a row go to people."""


def window(tolerance: float) -> int:
    """How many of the newest decisions are also judged alone: as many as would hold 20 misses at the tolerated rate."""
    return math.ceil(20 / tolerance)


def relapse(misses: Sequence[bool], tolerance: float) -> str:
    """Why the newest decisions, given newest first, end an auto-approval that was earned; empty when they do not."""
    latest = misses[:LATEST]
    if lower_bound(sum(latest), len(latest)) > tolerance:
        return (
            f"People changed or refused {sum(latest)} of the last {len(latest)} passed drafts, "
            f"which is clearly more than the tolerated {tolerance * 100:g}%."
        )
    recent = Rate(sum(misses), len(misses))
    return _too_high(recent, upper_bound(*recent), tolerance)


@dataclass(frozen=True)
class Evidence:
    rate: Rate
    """Of all decisions. A bound on the newest alone would give a lucky streak a new chance with every decision."""
    misses: Sequence[bool]
    """Newest first, and no more than `window(tolerance)`."""
    tolerance: float

    @cached_property
    def bound(self) -> float:
        return anytime_upper_bound(*self.rate)

    @cached_property
    def objection(self) -> str:
        """Why these decisions do not earn auto-approval; empty when they do."""
        if not self.misses:
            return "Too few decisions: people have not yet decided on a draft that passed every check."
        return _too_high(self.rate, self.bound, self.tolerance) or relapse(self.misses, self.tolerance)

    @cached_property
    def still_needed(self) -> int:
        """The fewest further decisions that would earn it, which is when none of them is a miss."""
        enough = window(self.tolerance) + math.ceil(3 * self.rate.hits / self.tolerance)
        return bisect_left(range(enough), True, key=lambda more: not self._after(more).objection)

    def _after(self, approvals: int) -> "Evidence":
        size = window(self.tolerance)
        misses = [*[False] * min(approvals, size), *self.misses][:size]
        return Evidence(Rate(self.rate.hits, self.rate.total + approvals), misses, self.tolerance)


def _too_high(rate: Rate, bound: float, tolerance: float) -> str:
    if bound < tolerance:
        return ""
    return (
        f"People changed or refused {rate.hits:,} of {rate.total:,} passed drafts, "
        f"so the miss rate may be as high as {bound:.1%}. That is not below the tolerated {tolerance * 100:g}%."
    )
