"""Forgetting old events. The totals stay."""

import time
from datetime import datetime, timedelta
from typing import Any

from django.conf import settings
from django.db import transaction
from django.db.models import Exists, OuterRef, QuerySet
from django.utils import timezone

from reviews.models import OPEN, ModelCall, Team
from reviews.models.routers import Excerpt, Question, Reaction, RoutedEvent, Router

from .jobs import PURPOSE

CHUNK = 900
SECONDS = 5
"""For each table in one run, since other chores wait meanwhile."""


def prune() -> None:
    """Keeps an event that waits for the model, or that belongs to an item which is still open."""
    # With a router in the filter, SQLite would read all of that router's events instead of the old ones.
    old = RoutedEvent.objects.filter(created_at__lt=_cutoff(), question=None).order_by("created_at")
    _delete(old.exclude(reaction__item__state__in=OPEN).exclude(burst__item__state__in=OPEN), "router")


def prune_leftovers() -> None:
    """Old answers, alerts and model calls. Finding them costs more, so it is done less often."""
    old = {"created_at__lt": _cutoff()}
    _delete(Question.objects.filter(**old, events=None).exclude(route=""), "version__router")
    unused = Reaction.objects.filter(**old, item=None, until=None, events=None, burst_events=None)
    _delete(unused.exclude(_shares_an_event_with_an_item()), "router")
    for team in Team.objects.all():
        _delete(ModelCall.objects.filter(**old, team=team, purpose=PURPOSE).order_by())


def _shares_an_event_with_an_item() -> Exists:
    """Such a reaction is the way from the item to the alert, should the item be erased."""
    of_items = Excerpt.objects.filter(reaction__item__isnull=False, reaction__router=OuterRef("reaction__router"))
    shared = Excerpt.objects.filter(Exists(of_items.filter(number=OuterRef("number"))), reaction=OuterRef("pk"))
    return Exists(shared)


def _cutoff() -> datetime:
    return timezone.now() - timedelta(days=settings.REDRAFT_ROUTER_RETENTION_DAYS)


def _delete(rows: QuerySet[Any], router: str = "") -> None:
    """A chunk at a time, under the locks of the routers to which the field `router` leads."""
    end = time.monotonic() + SECONDS
    while time.monotonic() < end:
        found = list(rows.values_list("pk", flat=True)[:CHUNK])
        if not found:
            break
        chunk = rows.model._default_manager.filter(pk__in=found)
        with transaction.atomic():
            if router:
                list(Router.objects.filter(pk__in=chunk.values(router)).select_for_update(no_key=True).order_by("pk"))
            chunk.only("pk").delete()
