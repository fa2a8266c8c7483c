"""Forgetting old events. The totals stay."""

import time
from datetime import timedelta
from typing import Any

from django.conf import settings
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from ..models import OPEN, ModelCall
from ..models.routers import Question, RoutedEvent, Router
from .jobs import PURPOSE

CHUNK = 900
SECONDS = 3
"""For each router in one run, since other chores wait meanwhile."""


def prune() -> None:
    """Keeps an event that waits for the model, or that belongs to an item which is still open."""
    cutoff = timezone.now() - timedelta(days=settings.REDRAFT_ROUTER_RETENTION_DAYS)
    for router in Router.objects.all():
        end = time.monotonic() + SECONDS
        old = RoutedEvent.objects.filter(router=router, created_at__lt=cutoff, question=None)
        unneeded = old.exclude(reaction__item__state__in=OPEN).exclude(burst__item__state__in=OPEN)
        answers = Question.objects.filter(version__router=router, created_at__lt=cutoff, events=None).exclude(route="")
        alerts = router.reactions.filter(created_at__lt=cutoff, item=None, until=None, events=None, burst_events=None)
        calls = ModelCall.objects.filter(team=router.team_id, purpose=PURPOSE, created_at__lt=cutoff)
        for rows in (unneeded.order_by("created_at"), answers, alerts, calls.order_by()):
            while _delete_some(router, rows) and time.monotonic() < end:
                pass


def _delete_some(router: Router, rows: QuerySet[Any]) -> bool:
    if not (found := list(rows.values_list("pk", flat=True)[:CHUNK])):
        return False
    with transaction.atomic():
        router.locked()
        rows.model._default_manager.filter(pk__in=found).only("pk").delete()
    return True
