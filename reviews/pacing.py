"""Holding a pipeline's work: when an admin pauses it, and when it has spent its daily budget."""

from datetime import datetime, timedelta
from decimal import Decimal

from django.db.models import Sum
from django.utils import timezone

from .models import Item, Pipeline
from .steps.job import Hold

RECHECK = timedelta(minutes=5)


def hold_key(pipeline: Pipeline) -> str:
    return f"pipeline:{pipeline.pk}"


def start_of_today() -> datetime:
    return timezone.localtime().replace(hour=0, minute=0, second=0, microsecond=0)


def spent_today(pipeline: Pipeline) -> Decimal:
    calls = pipeline.model_calls.filter(created_at__gte=start_of_today())
    return calls.aggregate(total=Sum("cost", default=Decimal(0)))["total"]


def hold_for(item: Item) -> Hold | None:
    """The budget holds only items that have cost nothing yet, so money already spent is not wasted."""
    pipeline = item.pipeline
    assert pipeline
    budget = pipeline.version.spec.daily_budget
    if pipeline.paused:
        reason = f"Waiting: the pipeline “{pipeline}” is paused."
    elif budget and not item.known_cost and spent_today(pipeline) >= budget:
        reason = f"Waiting: “{pipeline}” has spent its daily budget of ${budget:f}. Work resumes tomorrow."
    else:
        return None
    return Hold(reason, key=hold_key(pipeline), until=timezone.now() + RECHECK)
