"""Holding a pipeline's work: when an admin pauses it, and when it has spent its daily budget."""

from collections import defaultdict
from datetime import datetime, timedelta
from decimal import Decimal
from typing import NamedTuple

from django.db.models import Count, Q, Sum
from django.utils import timezone

from reviews.engine.steps.job import Hold
from reviews.models import Item, Pipeline, Team

RECHECK = timedelta(minutes=5)


def hold_key(pipeline: Pipeline) -> str:
    return f"pipeline:{pipeline.pk}"


def start_of_today() -> datetime:
    return timezone.localtime().replace(hour=0, minute=0, second=0, microsecond=0)


def spent_today(pipeline: Pipeline) -> Decimal:
    calls = pipeline.model_calls.filter(created_at__gte=start_of_today())
    return calls.aggregate(total=Sum("cost", default=Decimal(0)))["total"]


class Spending(NamedTuple):
    cost: Decimal = Decimal(0)
    calls: int = 0
    unpriced: int = 0
    """Answered calls whose price is unknown, and which `cost` therefore leaves out."""


def spending_today(team: Team) -> defaultdict[int | None, Spending]:
    """By pipeline id. Calls that belong to no pipeline, such as trials, are under None."""
    calls = team.model_calls.filter(created_at__gte=start_of_today()).order_by().values_list("pipeline")
    totals = calls.annotate(
        total=Sum("cost", default=Decimal(0)), count=Count("id"), unpriced=Count("id", Q(cost=None, error=""))
    )
    return defaultdict(Spending, {pipeline: Spending(*figures) for pipeline, *figures in totals})


def is_over_budget(pipeline: Pipeline, spent: Decimal | None = None) -> bool:
    budget = pipeline.version.spec.daily_budget
    return budget is not None and (spent_today(pipeline) if spent is None else spent) >= budget


def hold_for(item: Item) -> Hold | None:
    """The budget holds only items that have cost nothing yet, so money already spent is not wasted."""
    pipeline = item.pipeline
    assert pipeline
    budget = pipeline.version.spec.daily_budget
    if pipeline.paused:
        cause = f"The pipeline “{pipeline}” is paused."
    elif not item.known_cost and is_over_budget(pipeline):
        cause = f"“{pipeline}” has spent its daily budget of ${budget:f}. Work resumes tomorrow."
    else:
        return None
    return Hold.until(timezone.now() + RECHECK, cause, key=hold_key(pipeline))
