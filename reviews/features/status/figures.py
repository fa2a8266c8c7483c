"""How a team's work stands now."""

from decimal import Decimal
from typing import Any

from django.db.models import Count, Min, Q, QuerySet
from django.utils import timezone

from reviews.core.event_types import EventType
from reviews.engine.providers import budgets
from reviews.engine.steps.workers import live_workers
from reviews.models import WORKING, State, Team, WebhookDelivery

LISTED = 10
"""Rows of a list on the status page. The rest are a link away."""


def undelivered(team: Team) -> QuerySet[WebhookDelivery]:
    deliveries = WebhookDelivery.objects.filter(endpoint__team=team).exclude(event__type=EventType.WEBHOOK_TEST)
    return deliveries.filter(state__in=set(WebhookDelivery.State) - {WebhookDelivery.State.DELIVERED})


def figures(team: Team) -> dict[str, Any]:
    waiting = Q(state=State.IN_REVIEW)
    counts = team.items.filter(state__in=[*WORKING, State.IN_REVIEW, State.FAILED]).aggregate(
        waiting=Count("id", waiting),
        oldest=Min("queued_at", filter=waiting),
        drafting=Count("id", Q(state__in=WORKING)),
        failed=Count("id", Q(state=State.FAILED)),
    )
    spending, pipelines = budgets.spending_today(team), list(team.pipelines.select_related("current"))
    holds = team.items.filter(state__in=WORKING).exclude(detail="").values_list("detail").annotate(count=Count("id"))
    return counts | {
        "oldest": counts["oldest"] and timezone.now() - counts["oldest"],
        "holds": holds.order_by("-count")[:LISTED],
        "failed_items": team.items.filter(state=State.FAILED).select_related("pipeline").order_by("-id")[:LISTED],
        "undelivered": undelivered(team).count(),
        "given_up": undelivered(team).filter(state=WebhookDelivery.State.FAILED).count(),
        "deliveries": undelivered(team).select_related("endpoint", "event__item").defer("body").order_by("id")[:LISTED],
        "paused_providers": [provider for provider in team.providers.exclude(paused_at=None) if provider.spec],
        "workers": list(live_workers().order_by("started_at")),
        "spent": sum((each.cost for each in spending.values()), Decimal(0)),
        "unpriced": sum(each.unpriced for each in spending.values()),
        "spending": [
            (pipeline, spending[key], pipeline and budgets.is_over_budget(pipeline, spending[key].cost))
            for pipeline, key in [*((each, each.pk) for each in pipelines), (None, None)]
            if key in spending
        ],
    }
