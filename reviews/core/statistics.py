"""Agreement between a critic and people, and how sure a rate is. A figure that is undefined is None."""

import math
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from statistics import NormalDist
from typing import NamedTuple, Self


class Interval(NamedTuple):
    low: float
    high: float


class Rate(NamedTuple):
    """`hits` out of `total`."""

    hits: int
    total: int

    @property
    def value(self) -> float | None:
        return self.hits / self.total if self.total else None

    @property
    def interval(self) -> Interval | None:
        return wilson(self.hits, self.total) if self.total else None


@dataclass(frozen=True)
class Confusion:
    """A critic's verdicts against people's labels. An error is no verdict, and is in none of the rates."""

    caught: int = 0
    """Bad, and failed."""
    missed: int = 0
    """Bad, and passed."""
    false_alarms: int = 0
    """Good, and failed."""
    agreed: int = 0
    """Good, and passed."""
    errors: int = 0

    @classmethod
    def of(cls, verdicts: Iterable[tuple[bool, str]]) -> Self:
        """From whether each draft was good, and the critic's outcome: `pass`, `fail` or `error`."""
        return cls.of_counts((good, outcome, count) for (good, outcome), count in Counter(verdicts).items())

    @classmethod
    def of_counts(cls, rows: Iterable[tuple[bool, str, int]]) -> Self:
        """The same, with the number of such drafts."""
        counts: Counter[str] = Counter()
        for good, outcome, count in rows:
            counts[cell(good, outcome)] += count
        return cls(**counts)

    @property
    def good(self) -> int:
        return self.false_alarms + self.agreed

    @property
    def bad(self) -> int:
        return self.caught + self.missed

    @property
    def samples(self) -> int:
        return self.good + self.bad + self.errors

    @property
    def catch_rate(self) -> Rate:
        return Rate(self.caught, self.bad)

    @property
    def false_alarm_rate(self) -> Rate:
        return Rate(self.false_alarms, self.good)

    @property
    def agreement(self) -> Rate:
        return Rate(self.caught + self.agreed, self.good + self.bad)

    @property
    def kappa(self) -> float | None:
        """Cohen's kappa: 1 is full agreement, 0 is what chance gives. None when both only ever said the same thing."""
        failed, passed = self.caught + self.false_alarms, self.missed + self.agreed
        by_chance = failed * self.good + passed * self.bad
        return 2 * (self.caught * self.agreed - self.missed * self.false_alarms) / by_chance if by_chance else None


def cell(good: bool, outcome: str) -> str:
    """The field of `Confusion` that counts such a verdict."""
    if outcome == "pass":
        return "agreed" if good else "missed"
    if outcome == "fail":
        return "false_alarms" if good else "caught"
    return "errors"


def wilson(hits: int, total: int, confidence: float = 0.95) -> Interval:
    """Wilson's two-sided interval for a rate. With no trials it is everything."""
    _check(hits, total)
    if not total:
        return Interval(0.0, 1.0)
    z = NormalDist().inv_cdf((1 + confidence) / 2)
    middle = (hits + z * z / 2) / (total + z * z)
    margin = z * math.sqrt(hits * (total - hits) / total + z * z / 4) / (total + z * z)
    return Interval(middle - margin if hits else 0.0, middle + margin if hits < total else 1.0)


def upper_bound(hits: int, total: int, confidence: float = 0.95) -> float:
    """The exact (Clopper-Pearson) one-sided upper bound of a rate. With no trials it is 1."""
    return _lowest_ruled_out(hits, total, lambda rate: _at_most(hits, total, rate) <= 1 - confidence)


def anytime_upper_bound(hits: int, total: int, confidence: float = 0.95) -> float:
    """A one-sided upper bound that holds however often one looks while the trials go on.

    A rate is ruled out once the trials are 1 / (1 - confidence) times likelier under lower rates, mixed evenly, than
    under that rate. By Ville's inequality the true rate is ever ruled out with a chance of at most 1 - confidence.
    """

    def is_ruled_out(rate: float) -> bool:
        # The mixture's integral is a binomial tail.
        mixture = (1 - _at_most(hits, total + 1, rate)) / ((total + 1) * rate)
        return mixture * (1 - confidence) >= _exactly(hits, total, rate)

    return _lowest_ruled_out(hits, total, is_ruled_out)


def _lowest_ruled_out(hits: int, total: int, is_ruled_out: Callable[[float], bool]) -> float:
    """Bisect between the observed rate and 1."""
    _check(hits, total)
    if hits == total:
        return 1.0
    low, high = hits / total, 1.0
    for _ in range(50):
        middle = (low + high) / 2
        low, high = (low, middle) if is_ruled_out(middle) else (middle, high)
    return high


def lower_bound(hits: int, total: int, confidence: float = 0.95) -> float:
    """The exact one-sided lower bound."""
    return 1 - upper_bound(total - hits, total, confidence)


def _at_most(hits: int, total: int, rate: float) -> float:
    """The binomial chance of `hits` or fewer, for a `rate` above hits / total, where the terms only shrink."""
    term = chance = _exactly(hits, total, rate)
    for count in range(hits, 0, -1):
        if term <= chance * 1e-17:
            break
        term *= count / (total - count + 1) * (1 - rate) / rate
        chance += term
    return chance


def _exactly(hits: int, total: int, rate: float) -> float:
    ways = math.lgamma(total + 1) - math.lgamma(hits + 1) - math.lgamma(total - hits + 1)
    return math.exp(ways + hits * math.log(rate) + (total - hits) * math.log1p(-rate))


def _check(hits: int, total: int) -> None:
    if not 0 <= hits <= total:
        raise ValueError(f"{hits} out of {total} is not a rate.")
