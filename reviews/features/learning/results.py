"""A backtest's figures, read from its verdicts so that an erased item leaves them too."""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any, NamedTuple, Self

from django.db.models import Count, Exists, F, OuterRef, Q, QuerySet
from django.utils.text import get_text_list

from reviews.core.statistics import Confusion
from reviews.engine.providers.estimates import Estimate
from reviews.models import Critique
from reviews.models.learning import Backtest, Verdict
from reviews.web.bulk_progress import Progress

from .samples import BLIND, EXAMPLE

ENOUGH = 10
"""Good drafts, and bad ones, below which the page says that there are too few."""

GROUPS = {
    "changed": ("Verdict changed", ~Q(outcome=F("current_outcome"))),
    "caught": ("Caught", Q(good=False, outcome="fail")),
    "missed": ("Missed", Q(good=False, outcome="pass")),
    "false_alarms": ("False alarms", Q(good=True, outcome="fail")),
    "agreed": ("Agreed", Q(good=True, outcome="pass")),
    "errors": ("Errors", Q(outcome="error")),
}


class Group(NamedTuple):
    key: str
    label: str
    size: int


class Results:
    def __init__(self, backtest: Backtest, counts: list[dict[str, Any]] | None = None) -> None:
        self.backtest = backtest
        rows = [row for row in (_counts([backtest]) if counts is None else counts) if row["backtest"] == backtest.pk]
        self.rows = [row for row in rows if row["done"]]
        self.total = sum(row["count"] for row in rows)
        self.done = sum(row["count"] for row in self.rows)
        self.tested = self._confusion("outcome")
        self.current = self._confusion("current_outcome") if backtest.compared else None
        bases: Counter[str] = Counter()
        for row in self.rows:
            bases[row["basis"]] += row["count"]
        self.blind, self.examples = bases[BLIND], bases[EXAMPLE]
        self.decided = self.done - self.blind - self.examples
        self.changed = self._count(lambda row: backtest.compared and row["outcome"] != row["current_outcome"])

    @classmethod
    def of_each(cls, backtests: Sequence[Backtest]) -> list[Self]:
        """With one query."""
        counts = _counts(backtests)
        return [cls(backtest, counts) for backtest in backtests]

    @property
    def columns(self) -> list[tuple[str, Confusion]]:
        current = self.backtest.current
        before = [(f"Version {current.number}", self.current)] if current and self.current else []
        return [*before, (self.backtest.subject, self.tested)]

    @property
    def comparison(self) -> str:
        """What differs from the current version, in a sentence."""

        def moved(good: bool, before: str, after: str, words: str) -> str:
            count = self._count(
                lambda row: (row["good"], row["current_outcome"], row["outcome"]) == (good, before, after)
            )
            return words.format(f"{count:,}", "" if count == 1 else "s") if count else ""

        assert self.backtest.current
        alarms = moved(True, "pass", "fail", "raises {} new false alarm{}")
        parts = [
            moved(False, "pass", "fail", "catches {} more bad draft{}"),
            moved(True, "fail", "pass", "ends {} false alarm{}"),
            moved(False, "fail", "pass", "misses {} more bad draft{}"),
            alarms,
        ]
        said, version = [part for part in parts if part], f"version {self.backtest.current.number}"
        if not said:
            return f"Where both could run, every verdict is the same as with {version}."
        harmless = ", with no new false alarm" if parts[0] and not alarms and self.tested.good else ""
        return f"Compared with {version}, it {get_text_list(said, 'and')}{harmless}."

    @property
    def too_few(self) -> bool:
        return min(self.tested.good, self.tested.bad) < ENOUGH

    @cached_property
    def failed_then(self) -> int:
        """How many of the drafts a critic had failed when they were written."""
        failed = Critique.objects.filter(revision=OuterRef("revision"), outcome=Critique.Outcome.FAIL)
        return self.backtest.verdicts.filter(Exists(failed), done=True).count()

    @property
    def estimate(self) -> Estimate:
        return Estimate.model_validate(self.backtest.estimate)

    @property
    def progress(self) -> Progress:
        return Progress(self.backtest, self.done, self.total, "draft")

    @property
    def groups(self) -> list[Group]:
        sizes = {"changed": self.changed, **vars(self.tested)}
        shown = [key for key in GROUPS if (key != "changed" or self.current) and (key != "errors" or sizes[key])]
        return [Group(key, GROUPS[key][0], sizes[key]) for key in shown]

    def verdicts(self, group: str) -> QuerySet[Verdict]:
        found = self.backtest.verdicts.filter(GROUPS[group][1], done=True)
        return found.select_related("revision__item", "example__file").order_by("id")

    def as_json(self) -> dict[str, Any]:
        return {"samples": self.tested.samples, **vars(self.tested), "kappa": self.tested.kappa}

    def _confusion(self, column: str) -> Confusion:
        return Confusion.of_counts((row["good"], row[column], row["count"]) for row in self.rows)

    def _count(self, wanted: Callable[[dict[str, Any]], bool]) -> int:
        return sum(row["count"] for row in self.rows if wanted(row))


def _counts(backtests: Sequence[Backtest]) -> list[dict[str, Any]]:
    columns = ("backtest", "done", "good", "basis", "outcome", "current_outcome")
    return list(Verdict.objects.filter(backtest__in=backtests).values(*columns).annotate(count=Count("pk")).order_by())
