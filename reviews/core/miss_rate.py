"""Whether people's decisions show a miss rate below a tolerance. A miss is a passed draft not approved unedited."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from .statistics import Rate, lower_bound, upper_bound

LATEST = 20
"""So many of the newest decisions are also judged alone, so that a good past cannot hide a sudden change."""
CLOSER_LOOK = 10
"""After a miss, so many drafts in a row go to people."""


def window(tolerance: float) -> int:
    """How many of the newest decisions count: as many as would hold 20 misses at the tolerated rate."""
    return math.ceil(20 / tolerance)


@dataclass(frozen=True)
class Evidence:
    misses: Sequence[bool]
    """Newest first, and no more than `window(tolerance)`."""
    tolerance: float

    @cached_property
    def rate(self) -> Rate:
        return Rate(sum(self.misses), len(self.misses))

    @cached_property
    def bound(self) -> float:
        return upper_bound(*self.rate)

    @cached_property
    def objection(self) -> str:
        """Why these decisions do not earn auto-approval; empty when they do."""
        latest, tolerated = self.misses[:LATEST], f"the tolerated {self.tolerance * 100:g}%"
        if not self.misses:
            return "Too few decisions: people have not yet decided on a draft that passed every check."
        if lower_bound(sum(latest), len(latest)) > self.tolerance:
            return (
                f"People changed or refused {sum(latest)} of the last {len(latest)} passed drafts, "
                f"which is clearly more than {tolerated}."
            )
        if self.bound >= self.tolerance:
            return (
                f"People changed or refused {self.rate.hits:,} of {self.rate.total:,} passed drafts, "
                f"so the miss rate may be as high as {self.bound:.1%}. That is not below {tolerated}."
            )
        return ""

    @cached_property
    def still_needed(self) -> int:
        """The fewest further decisions that would earn it, which is when none of them is a miss."""
        size = window(self.tolerance)
        low, high = 0, size
        while low < high:
            middle = (low + high) // 2
            hoped = Evidence([*[False] * middle, *self.misses][:size], self.tolerance)
            low, high = (middle + 1, high) if hoped.objection else (low, middle)
        return low
