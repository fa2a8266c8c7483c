"""Routes for machines: is the web process alive, is work getting done, and the figures behind that."""

import secrets
from collections.abc import Iterator
from datetime import timedelta

from django.conf import settings
from django.db import Error
from django.db.models import Count, Min, Sum
from django.http import Http404, HttpRequest, HttpResponse, JsonResponse
from django.utils import timezone
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from reviews.engine.steps import queue
from reviews.engine.steps.job import Lane
from reviews.models import OPEN, Item, Provider, Team, WebhookDelivery, Worker

ALIVE = timedelta(seconds=30)
LONGEST_WAIT_SECONDS = 300


@require_safe
@never_cache
def healthz(request: HttpRequest) -> JsonResponse:
    """Whether requests can be served. They need the database, but not the broker or a worker."""
    try:
        Team.objects.exists()
    except Error:
        return JsonResponse({"status": "database unavailable"}, status=503)
    return JsonResponse({"status": "ok"})


@require_safe
@never_cache
def readyz(request: HttpRequest) -> JsonResponse:
    """Whether work is getting done. It tells only yes or no, so it needs no key."""
    since = timezone.now() - ALIVE
    try:
        checks = {
            "database": True,
            "workers": Worker.objects.filter(seen_at__gte=since).exists(),
            "sweeper": Worker.objects.filter(swept_at__gte=since).exists(),
            "steps": all(_wait_seconds(lane) < LONGEST_WAIT_SECONDS or _is_moving(lane) for lane in Lane),
        }
    except Error:
        checks = {"database": False}
    ready = all(checks.values())
    return JsonResponse({"status": "ok" if ready else "not ready", "checks": checks}, status=200 if ready else 503)


@require_safe
@never_cache
def metrics(request: HttpRequest) -> HttpResponse:
    """Prometheus gauges, read from the database, so that any web process gives the whole picture."""
    if not settings.REDRAFT_METRICS_TOKEN:
        raise Http404
    sent = request.headers.get("authorization", "")
    if not secrets.compare_digest(sent.encode(), f"Bearer {settings.REDRAFT_METRICS_TOKEN}".encode()):
        return HttpResponse(status=401, headers={"WWW-Authenticate": "Bearer"})

    from prometheus_client import CollectorRegistry, Gauge, generate_latest

    registry = CollectorRegistry()
    for name, description, label, values in _gauges():
        gauge = Gauge(f"redraft_{name}", description, [label] if label else [], registry=registry)
        for key, value in values.items():
            (gauge.labels(key) if label else gauge).set(value)
    return HttpResponse(generate_latest(registry), content_type="text/plain; version=0.0.4; charset=utf-8")


def _gauges() -> Iterator[tuple[str, str, str, dict[str, float]]]:
    since = timezone.now() - ALIVE
    workers = Worker.objects.filter(seen_at__gte=since)
    items = Item.objects.filter(team__in=Team.objects.all(), state__in=OPEN).values_list("state").annotate(Count("id"))
    undelivered = WebhookDelivery.objects.exclude(state__in=WebhookDelivery.SETTLED)
    deliveries = undelivered.order_by().values_list("state").annotate(Count("id"))
    yield "workers", "Workers that are alive.", "", {"": workers.count()}
    yield "sweepers", "Workers whose sweeper is running.", "", {"": workers.filter(swept_at__gte=since).count()}
    yield "concurrency", "Items that can be worked on at once.", "", workers.aggregate(n=Sum("concurrency", default=0))
    yield "steps_due", "Steps waiting for a worker.", "lane", {lane: queue.due(lane).count() for lane in Lane}
    yield "oldest_step_seconds", "The longest wait for a worker.", "lane", {lane: _wait_seconds(lane) for lane in Lane}
    yield "items", "Open items.", "state", {**dict.fromkeys(OPEN, 0), **dict(items)}
    yield (
        "deliveries",
        "Undelivered webhooks.",
        "state",
        {"pending": 0, "held": 0, "failed": 0, "unsure": 0, **dict(deliveries)},
    )
    paused = Provider.objects.exclude(pauses=None).count()
    yield "paused_providers", "Providers that are paused, for one model or for all.", "", {"": paused}


def _wait_seconds(lane: Lane) -> float:
    oldest = queue.due(lane).aggregate(at=Min("run_at"))["at"]
    return (timezone.now() - oldest).total_seconds() if oldest else 0


def _is_moving(lane: Lane) -> bool:
    """A long wait behind a backlog that is being worked off, such as an import's, is no fault."""
    return queue.running(lane).exists()
