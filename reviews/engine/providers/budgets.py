"""Holding a pipeline's work: when an admin pauses it, and when it has spent its daily budget."""

from collections import defaultdict
from datetime import datetime, timedelta
from decimal import Decimal
from typing import NamedTuple

from django.db import transaction
from django.db.models import Count, F, Q, Sum
from django.utils import timezone

from agents.models.tokens import estimate_tokens
from agents.transcript import budget_cost
from reviews.core.formatting import money
from reviews.core.values import canonical_text
from reviews.engine.steps.job import Hold
from reviews.models import Item, Pipeline, Step, Team

from .worst_case import worst_case

RECHECK = timedelta(minutes=5)
RECHECK_RESERVED = timedelta(seconds=1)


def hold_key(pipeline: Pipeline) -> str:
    return f"pipeline:{pipeline.pk}"


def start_of_today() -> datetime:
    return timezone.localtime().replace(hour=0, minute=0, second=0, microsecond=0)


class Spending(NamedTuple):
    cost: Decimal = Decimal(0)
    calls: int = 0
    unpriced: int = 0
    """Answered calls whose price is unknown, and which `cost` therefore leaves out."""
    unpriced_tokens: int = 0

    @property
    def budget_cost(self) -> Decimal:
        return budget_cost(self.cost, self.unpriced_tokens)


_SPENDING = {
    "total": Sum("cost", default=Decimal(0)),
    "count": Count("id"),
    "unpriced": Count("id", Q(cost=None, error="")),
    "tokens": Sum(F("input_tokens") + F("output_tokens"), filter=Q(cost=None), default=0),
}


def spent_today(pipeline: Pipeline) -> Spending:
    return Spending(*pipeline.model_calls.filter(created_at__gte=start_of_today()).aggregate(**_SPENDING).values())


def spending_today(team: Team) -> defaultdict[int | None, Spending]:
    """By pipeline id. Calls that belong to no pipeline, such as trials, are under None."""
    calls = team.model_calls.filter(created_at__gte=start_of_today()).order_by().values_list("pipeline")
    totals = calls.annotate(**_SPENDING)
    return defaultdict(Spending, {pipeline: Spending(*figures) for pipeline, *figures in totals})


def is_over_budget(pipeline: Pipeline, spent: Spending | None = None) -> bool:
    budget = pipeline.version.spec.daily_budget
    return budget is not None and (spent or spent_today(pipeline)).budget_cost >= budget


def admit(item: Item, step: Step) -> Hold | None:
    """What the item must wait for. Otherwise its step now has its part of the daily budget."""
    pipeline = item.pipeline
    assert pipeline
    if pipeline.paused:
        return Hold.until(timezone.now() + RECHECK, _paused(pipeline), key=hold_key(pipeline))
    budget = pipeline.version.spec.daily_budget
    if budget is None or step.reserved is not None:
        return None
    inputs = estimate_tokens(canonical_text(item.inputs))
    version = item.pinned
    most = worst_case(item.team, item.spec, version.recipe.critics, inputs, version.reference_versions).budget_cost
    with transaction.atomic():
        Pipeline.objects.select_for_update(no_key=True).filter(pk=pipeline.pk).exists()
        # An item that has cost something goes on, so that the money is not wasted.
        if not item.usage.tokens and (hold := _hold(pipeline, budget, most)):
            return hold
        Step.objects.filter(pk=step.pk).update(reserved=most)
    step.reserved = most
    return None


def why_no_more(item: Item) -> str:
    """What keeps a person from having a model called for this item now, if anything."""
    pipeline = item.pipeline
    assert pipeline
    if pipeline.paused:
        return _paused(pipeline)
    budget = pipeline.version.spec.daily_budget
    hold = _hold(pipeline, budget, Decimal(0)) if budget else None
    return hold.cause if hold else ""


def _paused(pipeline: Pipeline) -> str:
    return f"The pipeline “{pipeline}” is paused."


def _hold(pipeline: Pipeline, budget: Decimal, most: Decimal) -> Hold | None:
    # Reservations are read first: work that ends in between is then counted twice, and never not at all.
    started = Step.objects.filter(reserved__isnull=False, item__pipeline=pipeline)
    reserved = started.aggregate(sum=Sum("reserved"))["sum"]
    left = budget - spent_today(pipeline).budget_cost
    if left <= 0:
        cause = f"“{pipeline}” has spent its daily budget of {money(budget)}. Work resumes tomorrow."
        return Hold.until(timezone.now() + RECHECK, cause, key=hold_key(pipeline))
    if reserved and reserved + most > left:
        cause = f"What is left of the daily budget of “{pipeline}” is kept for items that have started."
        return Hold.until(timezone.now() + RECHECK_RESERVED, cause, key=f"budget:{pipeline.pk}")
    return None
