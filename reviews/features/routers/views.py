"""The list of routers, the live view, and one event."""

from typing import Any

from django.conf import settings
from django.contrib import messages
from django.db.models import Q, QuerySet
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.template.defaultfilters import pluralize
from django.views.decorators.http import require_POST

from agents.triage import UNSURE
from reviews.core.errors import Invalid, Refused
from reviews.core.event_types import EventType
from reviews.models import Role
from reviews.models.notifications import Topic
from reviews.models.routers import RoutedEvent, Router
from reviews.web.access import MemberRequest, requires

from . import correcting, receiving
from .counts import Totals
from .forms import CorrectionForm, EventFilter
from .lines import split_lines

PAGE_SIZE = 50
SEARCHED = 100_000
"""How many events back from the page's start a text search looks."""


def find(request: MemberRequest, slug: str) -> Router:
    return get_object_or_404(request.member.team.routers.select_related("current"), slug=slug)


@requires(Role.VIEWER)
def routers(request: MemberRequest) -> HttpResponse:
    found = request.member.team.routers.select_related("current").prefetch_related("tallies")
    rows = [(router, Totals.of(router)) for router in found.order_by("archived", "name")]
    return render(request, "routers/list.html", {"rows": rows})


@requires(Role.VIEWER)
def live(request: MemberRequest, slug: str) -> HttpResponse:
    router = find(request, slug)
    if request.htmx and request.GET.get("seen") == _fingerprint(router, Totals.of(router)):
        return HttpResponse(status=204)
    return _live_page(request, router)


@requires(Role.SUBMITTER)
@require_POST
def send(request: MemberRequest, slug: str) -> HttpResponse:
    router = find(request, slug)
    typed = request.POST.get("lines", "")
    lines = split_lines(typed)
    try:
        if not lines:
            raise Invalid("Type at least one event.")
        receipt = receiving.receive(router, [receiving.Incoming(line) for line in lines])
    except Refused as refusal:
        return _live_page(request, router, status=refusal.status, typed=typed, refusal=refusal.message)
    sent = len(receipt.events)
    messages.success(request, f"Sent {sent:,} event{pluralize(sent)}.")
    return redirect("router_live", slug)


@requires(Role.VIEWER)
def event(request: MemberRequest, slug: str, number: int) -> HttpResponse:
    router = find(request, slug)
    status = 200
    event = get_object_or_404(router.events.with_details(), number=number)
    form = CorrectionForm(router, event, request.POST if request.method == "POST" else None)
    if form.is_bound:
        try:
            correction = correcting.correct(request.member, event, **form.choice())
        except Refused as refusal:
            form.refuse(refusal)
            status = refusal.status
        else:
            done = f"belongs on {correction.route}" if correction else "is no longer corrected"
            messages.success(request, f"Event {number:,} {done}.")
            return redirect("router_event", slug, number)
    context = {"router": router, "event": event, "form": form, "reactions": [event.reaction, event.burst]}
    return render(request, "routers/event.html", context, status=status)


def _live_page(request: MemberRequest, router: Router, *, status: int = 200, **extra: Any) -> HttpResponse:
    totals = Totals.of(router)
    spec = router.version.spec
    form = EventFilter(totals, request.GET)
    events, older = _page(router, form)
    on_routes = [
        {
            "name": name,
            "spec": spec.route(name),
            "totals": totals.on(name),
            "action": spec.action_for(name) if name in totals.routes else None,
        }
        for name in totals.counts
    ]
    context = {
        "router": router,
        "totals": totals,
        "routes": on_routes,
        "form": form,
        "events": events,
        "older": older,
        "stamp": _fingerprint(router, totals),
        "unheard": _alerts_go_nowhere(router),
        "unsure": UNSURE,
        "can_send": request.member.has(Role.SUBMITTER) and not router.archived,
        "site": settings.REDRAFT_URL or request.build_absolute_uri("/").rstrip("/"),
        "retention_days": settings.REDRAFT_ROUTER_RETENTION_DAYS,
        **extra,
    }
    return render(request, "routers/feed.html" if request.htmx else "routers/live.html", context, status=status)


def _page(router: Router, form: EventFilter) -> tuple[list[RoutedEvent], int | None]:
    """The events to show, and the number before which there may be more."""
    chosen = form.chosen()
    before = min(chosen.get("before") or router.received + 1, router.received + 1)
    events: QuerySet[RoutedEvent] = router.events.with_details().filter(number__lt=before)
    oldest_searched = 0
    if chosen.get("route"):
        events = events.filter(route=chosen["route"])
    if item := chosen.get("item"):
        reaction = router.reactions.filter(item__public_id=item).first()
        if reaction is None:
            return [], None
        events = events.filter(Q(burst=reaction) if reaction.by_window else Q(reaction=reaction))
    if words := chosen.get("q"):
        oldest_searched = max(before - SEARCHED, 0)
        events = events.filter(Q(text__icontains=words) | Q(key=words), number__gte=oldest_searched)
    page = list(events.order_by("-number")[: PAGE_SIZE + 1])
    if len(page) > PAGE_SIZE:
        return page[:PAGE_SIZE], page[PAGE_SIZE - 1].number
    # A search that stopped short of the first event can go on from there.
    return page, oldest_searched if oldest_searched > 1 else None


def _fingerprint(router: Router, totals: Totals) -> str:
    """Changes when the live view would, so that a quiet router's page is not redrawn under the reader."""
    corrected = sum(tally.corrected for tally in totals.tallies)
    return f"{router.current_id}-{router.received}-{totals.pending}-{corrected}-{int(bool(router.failure))}"


def _alerts_go_nowhere(router: Router) -> bool:
    spec = router.version.spec
    team = router.team
    actions = [spec.unsure, *spec.routes, *(route.window for route in spec.routes if route.window)]
    if all(each.action != "notify" for each in actions):
        return False
    hooks = team.endpoints.filter(pipeline=None, disabled_reason="")
    if any(EventType.ROUTER_ALERT in hook.events for hook in hooks):
        return False
    return not any(Topic.ALERTS in channel.topics for channel in team.channels.all())
