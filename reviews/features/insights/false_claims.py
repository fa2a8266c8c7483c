"""How often a writer's or a submitting agent's reports have proved false, for the `code` critic's confidence."""

from datetime import timedelta

from django.utils import timezone

from reviews.models import Item
from reviews.models.insights import DayTally

from . import counting, tallies

LEAST_REPORTS = 5
REMEMBERED = timedelta(days=90)


def false_claim_rate(item: Item, number: int) -> float | None:
    """For the source of draft `number`. None while it has made too few reports."""
    tallies.catch_up(item.team, seconds=0)
    origin, author, model = item.revisions.values_list("origin", "author", "model").get(number=number)
    key = f"claims|{counting.source(item.pinned.pipeline_id, origin, author, model)}"
    recent = DayTally.objects.filter(version__pipeline__team=item.team, day__gte=timezone.localdate() - REMEMBERED)
    days = list(recent.values_list("counts", flat=True))
    reports, untrue = (sum(counts.get(f"{key}|{name}", 0) for counts in days) for name in ("reports", "false"))
    return untrue / reports if reports >= LEAST_REPORTS else None
