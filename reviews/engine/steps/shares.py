"""How the groups of a lane share a worker's threads."""

from collections import Counter
from dataclasses import dataclass, field

from .job import Lane


@dataclass
class Shares:
    """One lane's threads in one worker. A group that is alone may use all of `capacity`."""

    capacity: int
    spare: int = 0
    """Further threads, lent to a group that has less than an equal share.

    A call that is under way cannot be interrupted. Without these, new work would wait for a slow provider's calls.
    """
    most_for_group: int | None = None
    running: Counter[str] = field(default_factory=Counter)
    """Steps by group."""

    @property
    def threads(self) -> int:
        return self.capacity + self.spare

    def room_for(self, group: str) -> int:
        """How many more steps of this group may start now."""
        busy, own = self.running.total(), self.running[group]
        equal_share = max(1, self.capacity // len(self.running.keys() | {group}))
        room = max(self.capacity - busy, min(equal_share - own, self.threads - busy))
        if group and self.most_for_group:
            # Once half of the lane is busy a group gets one thread, so that many slow ones still leave room.
            crowded = busy * 2 >= self.capacity
            room = min(room, (1 if crowded else self.most_for_group) - own)
        return max(room, 0)

    def start(self, group: str) -> None:
        self.running[group] += 1

    def end(self, group: str) -> None:
        self.running -= Counter([group])


def for_each_lane(concurrency: int) -> dict[Lane, Shares]:
    return {
        Lane.MODEL: Shares(concurrency, spare=16),
        Lane.TRIAGE: Shares(16),
        Lane.DELIVERY: Shares(32, most_for_group=4),
        Lane.QUICK: Shares(8),
        Lane.BULK: Shares(4),
    }
