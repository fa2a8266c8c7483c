"""The rows that sum up an experiment or a live trial."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime
from operator import itemgetter
from statistics import fmean
from typing import Any

from django.db.models import Avg
from django.utils import timezone

from reviews.core import differences
from reviews.core.differences import Difference
from reviews.core.event_types import EventType
from reviews.core.formatting import money
from reviews.engine.workflow import labels
from reviews.models import Event, Revision, State
from reviews.models.experiments import Experiment, LiveTrial

from .sides import Side

LONGEST_REVIEW = 1800
"""Seconds. A page left open over lunch would otherwise outweigh every other review."""


def _percent(share: float) -> str:
    return f"{share:.0%}"


def _seconds(seconds: float) -> str:
    return f"{seconds:,.{3 if seconds < 0.1 else 1}f} s"


@dataclass
class Figure:
    label: str
    about: str
    difference: Difference
    words: Callable[[float], str] = _percent
    higher_is_better: bool = True

    @property
    def means(self) -> list[str]:
        return ["" if mean is None else self.words(mean) for mean in self.difference[:2]]

    @property
    def span(self) -> str:
        ends = self.difference.interval or ()
        span = " to ".join(f"{'−' if end < 0 else '+'}{self.words(abs(end))}" for end in ends)
        return f"{span.replace('%', '')} points" if "%" in span else span

    @property
    def verdict(self) -> str:
        if self.difference.interval is None:
            return "Too few to tell"
        if not self.difference.sign:
            return "No clear difference"
        return "Better" if (self.difference.sign > 0) == self.higher_is_better else "Worse"


class Summary:
    """Of the items that an experiment has done. A draft that the candidate failed to write passes nothing."""

    def __init__(self, experiment: Experiment) -> None:
        self.experiment = experiment
        done = experiment.pairings.filter(done=True).values_list("old", "new").iterator(100)
        self.pairs = [(_without_text(old), _without_text(new)) for old, new in done]

    @property
    def figures(self) -> list[Figure]:
        rates, means = differences.paired_rates, differences.paired_means
        passes = [
            Figure("First draft passes", "Under the critics in use", rates(*self._both("first_passes"))),
            Figure("Passes after rewrites", "The draft that a person gets", rates(*self._both("passes"))),
        ]
        distance = "Words that differ. It favours the old draft, which people edited"
        votes = self.experiment.pairings.annotate(score=Avg("votes__score")).exclude(score=None)
        preference = differences.running_preference(list(votes.values_list("score", flat=True)))
        figures = [
            *(passes if self.experiment.version.recipe.critics else ()),
            Figure("Distance to the approved text", distance, means(*self._both("distance")), higher_is_better=False),
            Figure("Preferred in blind votes", f"Items with a vote: {votes.count():,}", preference),
            Figure("Cost an item", "Until a person is asked", means(*self._both("cost")), money, False),
            Figure("Model time an item", "All its calls, added up", means(*self._both("seconds")), _seconds, False),
        ]
        return [figure for figure in figures if figure.difference.new is not None]

    @property
    def comments(self) -> dict[str, Any] | None:
        """The old draft meets none, since they were made about it. Each item with comments counts once."""
        each_item = [[met for _, met in new.comments] for _, new in self.pairs if new.comments]
        if not each_item:
            return None
        share = differences.paired_means([0] * len(each_item), [fmean(answers) for answers in each_item])
        ends = [_percent(min(1, max(0, end))) for end in share.interval or ()]
        return {"met": sum(map(sum, each_item)), "total": sum(map(len, each_item)), "span": " to ".join(ends)}

    @property
    def failed(self) -> int:
        return sum(new.draft is None for _, new in self.pairs)

    def _both(self, name: str) -> tuple[list[Any], list[Any]]:
        values = [(getattr(old, name), getattr(new, name)) for old, new in self.pairs]
        known = [pair for pair in values if None not in pair]
        return [old for old, _ in known], [new for _, new in known]


def _without_text(stored: Any) -> Side:
    return Side.model_validate(stored | {"draft": stored["draft"] and {"text": ""}})


@dataclass
class Arm:
    """One side of a live trial."""

    items: int = 0
    approved: list[bool] = field(default_factory=list)
    review_seconds: list[float] = field(default_factory=list)
    costs: list[float] = field(default_factory=list)


def arms_of(trial: LiveTrial) -> tuple[Arm, Arm]:
    """The version in use, and the candidate. What first happens to an item settles whether it counts as approved.

    A failure counts against its side, and so does a redo while the trial runs, or redoing would hide the bad drafts.
    """
    entered = trial.entrants.values("item")
    end = trial.ended_at or timezone.now()
    happened: defaultdict[int, list[tuple[datetime, bool | None]]] = defaultdict(list)
    seconds: defaultdict[int, list[float]] = defaultdict(list)
    redone = set()
    judged: Any = labels.counted().filter(item__in=entered)
    for item, at, label, origin, took in judged.values_list(
        "item", "created_at", "label", "seen__origin", "review_seconds"
    ):
        happened[item].append((at, label == labels.GOOD and origin == Revision.Origin.MODEL))
        if took is not None:
            seconds[item].append(took)
    setbacks = Event.objects.filter(item__in=entered, type__in=(EventType.ITEM_REDONE, EventType.ITEM_FAILED))
    for item, at, type in setbacks.values_list("item", "created_at", "type"):
        is_redo = type == EventType.ITEM_REDONE
        is_after_trial = is_redo and at > end
        happened[item].append((at, None if is_after_trial else False))
        if is_redo:
            redone.add(item)
    arms = Arm(), Arm()
    facts = ("item", "with_candidate", "item__state", "item__known_cost", "item__unpriced_calls")
    for item, with_candidate, state, cost, unpriced in trial.entrants.values_list(*facts):
        arm = arms[with_candidate]
        arm.items += 1
        _, is_approved = min(happened[item], key=itemgetter(0), default=(None, None))
        if is_approved is not None:
            arm.approved.append(is_approved)
        if state in (State.APPROVED, State.DECLINED) and item not in redone:
            if seconds[item]:
                arm.review_seconds.append(min(sum(seconds[item]), LONGEST_REVIEW))
            if not unpriced:
                arm.costs.append(float(cost or 0))
    return arms


def trial_figures(old: Arm, new: Arm) -> list[Figure]:
    rates, means = differences.running_rates, differences.running_means
    return [
        Figure("Approved without edits", "At a person’s first decision", rates(old.approved, new.approved)),
        Figure("Review time an item", "All its rounds", means(old.review_seconds, new.review_seconds), _seconds, False),
        Figure("Cost an item", "Redrafts included", means(old.costs, new.costs), money, False),
    ]
