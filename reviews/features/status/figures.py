"""How a team's work stands now."""

from collections.abc import Mapping
from decimal import Decimal
from typing import Any

from django.db.models import Count, Min, Q, QuerySet
from django.utils import timezone

from reviews.core.event_types import EventType
from reviews.engine.providers import budgets, pausing
from reviews.engine.steps.workers import live_workers
from reviews.engine.workflow import stuck
from reviews.engine.workflow.eligibility import AWAITS_DECISION
from reviews.models import WORKING, Item, Pipeline, State, Team, WebhookDelivery

LISTED = 10
"""Rows of a list on the status page. The rest are a link away."""
NAMED = 3
"""Items named for each cause of being stuck."""


def undelivered(team: Team) -> QuerySet[WebhookDelivery]:
    deliveries = WebhookDelivery.objects.filter(endpoint__team=team).exclude(event__type=EventType.WEBHOOK_TEST)
    return deliveries.filter(state__in=set(WebhookDelivery.State).difference(WebhookDelivery.SETTLED))


def figures(team: Team) -> dict[str, Any]:
    counts = team.items.filter(state__in=[*WORKING, State.IN_REVIEW, State.FAILED]).aggregate(
        waiting=Count("id", AWAITS_DECISION),
        oldest=Min("queued_at", filter=AWAITS_DECISION),
        drafting=Count("id", Q(state__in=WORKING)),
        failed=Count("id", Q(state=State.FAILED)),
    )
    spending = budgets.spending_today(team)
    holds = team.items.filter(state__in=WORKING).exclude(detail="").values_list("detail").annotate(count=Count("id"))
    return counts | {
        "oldest": counts["oldest"] and timezone.now() - counts["oldest"],
        "stuck": _stuck_rows(team),
        "holds": holds.order_by("-count")[:LISTED],
        "failed_items": team.items.filter(state=State.FAILED).select_related("pipeline").order_by("-id")[:LISTED],
        "undelivered": undelivered(team).count(),
        "given_up": undelivered(team).filter(state=WebhookDelivery.State.FAILED).count(),
        "deliveries": undelivered(team).select_related("endpoint", "event__item").defer("body").order_by("id")[:LISTED],
        "pauses": [pause for pause in pausing.of_team(team) if pause.provider.spec],
        "workers": list(live_workers().order_by("started_at")),
        "spent": sum((each.cost for each in spending.values()), Decimal(0)),
        "unpriced": sum(each.unpriced for each in spending.values()),
        "spending": _spending_rows(team, spending),
    }


def _stuck_rows(team: Team) -> list[tuple[stuck.Stuck, list[Item]]]:
    """Each pipeline and cause, with its oldest items."""
    groups = stuck.find(team)
    named = [item_id for group in groups for item_id in group.item_ids[:NAMED]]
    items = team.items.only("team", "public_id", "title").in_bulk(named)
    return [(group, [items[pk] for pk in group.item_ids[:NAMED] if pk in items]) for group in groups]


def _spending_rows(team: Team, spending: Mapping[int | None, Any]) -> list[tuple[Pipeline | None, Any, bool]]:
    """Each pipeline that spent today, with whether it is over budget; then calls made outside any pipeline."""
    rows: list[tuple[Pipeline | None, Any, bool]] = []
    for pipeline in team.pipelines.select_related("current"):
        if pipeline.pk in spending:
            spent = spending[pipeline.pk]
            rows.append((pipeline, spent, budgets.is_over_budget(pipeline, spent)))
    if None in spending:
        rows.append((None, spending[None], False))
    return rows
