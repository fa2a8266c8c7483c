"""Sums of tallies as rates, durations and costs, each with its sample size and 95% interval."""

import math
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, fields
from functools import cached_property
from itertools import accumulate
from statistics import NormalDist
from typing import NamedTuple

from reviews.core.statistics import Confusion, Rate
from reviews.engine.workflow.labels import Label

from .counting import DOLLAR, LAST_REWRITE
from .durations import Band, bands_in

ENOUGH = 10
"""No figure is given for a smaller sample."""
Z = NormalDist().inv_cdf(0.975)

ROUNDS = {
    "first": "First draft",
    **{str(number): f"Rewrite {number}" for number in range(1, LAST_REWRITE)},
    str(LAST_REWRITE): f"Rewrite {LAST_REWRITE} and later",
    "polish": "Polishing",
    "redraft": "Redraft after a rejection",
}


class Estimate(NamedTuple):
    value: float
    low: float
    high: float


def estimate(rate: Rate) -> Estimate | None:
    return Estimate(rate.hits / rate.total, *rate.interval) if rate.interval and rate.total >= ENOUGH else None


@dataclass(frozen=True)
class Durations:
    bands: list[Band]
    """In order."""
    seconds: float

    @property
    def size(self) -> int:
        return sum(band.size for band in self.bands)

    @property
    def mean(self) -> float | None:
        return self.seconds / self.size if self.size >= ENOUGH else None

    @cached_property
    def median(self) -> Estimate | None:
        """Read off the bands. Its interval is that of the ranks around the middle, which assumes no distribution."""
        if self.size < ENOUGH:
            return None
        middle, margin = self.size / 2, Z * math.sqrt(self.size) / 2
        band, mean = self._at(middle), self.seconds / self.size
        value = mean if band.is_wide and band.low <= mean <= band.high else band.middle
        return Estimate(
            value, min(band.low, self._at(middle - margin).low), max(band.high, self._at(middle + margin).high)
        )

    def _at(self, rank: float) -> Band:
        ends = list(accumulate(band.size for band in self.bands))
        return self.bands[bisect_left(ends, rank)]


@dataclass(frozen=True)
class Round:
    key: str
    drafts: int = 0
    fixed: int = 0
    undecided: int = 0
    """Redrafts that no person has judged. Whether they fixed anything is not known."""
    broke: int = 0
    cost: int = 0
    tokens: int = 0
    unpriced: int = 0

    @property
    def name(self) -> str:
        return ROUNDS[self.key]

    @property
    def is_rewrite(self) -> bool:
        return self.key.isdigit()

    @property
    def fix_rate(self) -> Rate:
        return Rate(self.fixed, self.drafts - self.undecided)

    @property
    def break_rate(self) -> Rate:
        return Rate(self.broke, self.drafts)

    @property
    def dollars(self) -> float | None:
        """What is known to have been spent, which is not all of it when some drafts are `unpriced`."""
        return None if self.unpriced and not self.cost else self.cost / DOLLAR

    @property
    def dollars_per_fix(self) -> float | None:
        return self.dollars / self.fixed if self.dollars and self.fixed else None


@dataclass(frozen=True)
class CriticRecord:
    slug: str
    passed: int
    failed: int
    errors: int
    against_people: Confusion

    @property
    def checks(self) -> int:
        return self.passed + self.failed + self.errors

    @property
    def too_few(self) -> bool:
        return self.checks < ENOUGH

    @property
    def pass_rate(self) -> Rate:
        return Rate(self.passed, self.checks)

    @property
    def error_rate(self) -> Rate:
        return Rate(self.errors, self.checks)

    @property
    def kappa(self) -> float | None:
        seen = self.against_people
        return seen.kappa if min(seen.good, seen.bad) >= ENOUGH else None

    @property
    def false_alarms(self) -> Rate:
        """Of the drafts that it failed and people judged, those that they approved unedited."""
        seen = self.against_people
        return Rate(seen.false_alarms, seen.false_alarms + seen.caught)

    @property
    def best_catch_rate(self) -> Rate:
        """Its share of the bad drafts, if every failed draft that no person saw was indeed bad."""
        caught = self.failed - self.against_people.false_alarms
        return Rate(caught, caught + self.against_people.missed)


class Figures:
    """The figures of any set of tallies."""

    def __init__(self, tallies: Iterable[Mapping[str, int]] = ()) -> None:
        total: dict[str, int] = {}
        so_far = total.get
        for counts in tallies:
            for key, value in counts.items():
                total[key] = so_far(key, 0) + value
        self.counts = total
        self.items, self.sample, self.redone, self.automatic, self.approved, self.unpriced = map(
            self.count, ("items", "sample", "redone", "automatic", "approved", "cost|unknown")
        )

    def count(self, key: str) -> int:
        return self.counts.get(key, 0)

    @property
    def decided(self) -> int:
        return sum(self.count(f"first|{label}") for label in Label.values)

    @property
    def too_few(self) -> bool:
        return self.decided < ENOUGH and not self.cost

    @property
    def first(self) -> dict[str, Rate]:
        """By label, what people did with the first draft that they judged."""
        return {label: Rate(self.count(f"first|{label}"), self.decided) for label in Label.values}

    @property
    def with_and_without_examples(self) -> tuple[Rate, Rate]:
        """First drafts that were approved unedited."""
        shown = Rate(self.count("examples|first|approved"), sum(self.count(f"examples|first|{each}") for each in Label))
        return shown, Rate(self.count("first|approved") - shown.hits, self.decided - shown.total)

    @cached_property
    def waiting(self) -> Durations:
        return self._durations("waiting")

    @cached_property
    def reviewing(self) -> Durations:
        return self._durations("reviewing")

    @property
    def priced(self) -> int:
        """Approved items whose whole cost is known."""
        return self.count("cost|approved")

    @cached_property
    def cost(self) -> Estimate | None:
        """Dollars spent on closed items, declined and cancelled ones too, for each approved one."""
        size = self.count("closed") - self.unpriced
        if self.priced < ENOUGH:
            return None
        ratio = self.count("cost|sum") / self.priced
        # The delta method for a ratio of two sums.
        residue = self.count("cost|squares") - 2 * ratio * self.count("cost|of_approved") + ratio**2 * self.priced
        margin = Z * math.sqrt(max(residue, 0) * size / (size - 1)) / self.priced
        return Estimate(ratio / DOLLAR, max(ratio - margin, 0) / DOLLAR, (ratio + margin) / DOLLAR)

    @property
    def tokens(self) -> int | None:
        return round(self.count("tokens") / self.approved) if self.approved >= ENOUGH else None

    @cached_property
    def rounds(self) -> list[Round]:
        found = self._under("round")
        return [Round(key, **found[key]) for key in ROUNDS if key in found]

    @cached_property
    def critics(self) -> list[CriticRecord]:
        cells = [each.name for each in fields(Confusion)]
        return [
            CriticRecord(slug, n["pass"], n["fail"], n["error"], Confusion(**{cell: n[cell] for cell in cells}))
            for slug, n in sorted(self._under("critic").items())
        ]

    @property
    def changed_fields(self) -> dict[str, tuple[Rate, Rate]]:
        """By `pipeline id:name`: of the items that people decided, those where they edited it, and commented on it."""
        under = self._under("field")
        return {key: (Rate(n["edited"], n["items"]), Rate(n["commented"], n["items"])) for key, n in under.items()}

    @property
    def false_claims(self) -> dict[str, Rate]:
        """By source, the reports that held a false claim."""
        return {source: Rate(n["false"], n["reports"]) for source, n in self._under("claims").items()}

    @property
    def stages(self) -> dict[str, Durations]:
        """By `pipeline id:quoted name`: for each item, the time that it waited there over all its rounds."""
        topics = {key.partition("|")[0] for key in self.counts if key.startswith("stage:")}
        return {topic.removeprefix("stage:"): self._durations(topic) for topic in topics}

    def _durations(self, name: str) -> Durations:
        return Durations(sorted(bands_in(self.counts, name)), self.count(f"{name}|ms") / 1000)

    def _under(self, topic: str) -> dict[str, defaultdict[str, int]]:
        found: dict[str, defaultdict[str, int]] = {}
        for key, value in self.counts.items():
            if key.startswith(f"{topic}|"):
                name, _, figure = key.partition("|")[2].rpartition("|")
                found.setdefault(name, defaultdict(int))[figure] = value
        return found
