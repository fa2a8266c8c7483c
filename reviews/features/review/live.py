"""What an open review screen asks in the background."""

from contextlib import suppress
from datetime import datetime

from django.db import transaction
from django.http import HttpResponse, JsonResponse
from django.template.loader import render_to_string
from django.views.decorators.http import require_POST

from reviews.core import limits
from reviews.engine.workflow import claims
from reviews.engine.workflow.review_queue import Queue
from reviews.models import Role
from reviews.web.access import MemberRequest, requires

from . import unsent
from .actions import opened_at
from .page import find, queue_of
from .screen import Screen


@requires(Role.SUBMITTER)
@require_POST
def autosave(request: MemberRequest, public_id: str) -> HttpResponse:
    screen = Screen(request.member, find(request, public_id))
    typed, opened = unsent.Typed.read(screen.item, request.POST), opened_at(request.POST)
    with transaction.atomic():
        # An autosave that a decision has overtaken must not bring the sent text back.
        if opened and screen.item.decisions.filter(reviewer=request.member.user, created_at__gt=opened).exists():
            return JsonResponse({"saved": False, "warnings": ""})
        text = unsent.keep(request.member, screen.item, typed).text
    warnings = screen.warnings(text) if text and screen.has_editor and len(text) <= limits.TEXT else None
    return JsonResponse({"saved": True, "warnings": render_to_string("review/warnings.html", {"warnings": warnings})})


@requires(Role.VIEWER)
@require_POST
def pulse(request: MemberRequest, public_id: str) -> HttpResponse:
    """Renew the claim, and say whether the page is out of date."""
    screen = Screen(request.member, find(request, public_id))
    screen.sit_down()
    item = screen.item
    return JsonResponse(
        {
            "stamp": screen.stamp,
            "news": screen.news,
            "working": screen.is_working,
            "claim": item.claimed_until.isoformat() if item.claimed_until else "",
            "standing": render_to_string("review/standing.html", {"screen": screen, "item": item}),
            "summary": _summary(queue_of(request)) if "queue" in request.POST and request.member.can_review else "",
        }
    )


@requires(Role.REVIEWER)
@require_POST
def queue_pulse(request: MemberRequest) -> HttpResponse:
    """The stamp differs from the empty page's when there is work, or another reason for there being none."""
    queue = queue_of(request)
    return JsonResponse({"stamp": "work" if queue.reach.most_urgent("any") else str(queue.why_empty())})


@requires(Role.VIEWER)
@require_POST
def leave(request: MemberRequest, public_id: str) -> HttpResponse:
    item = find(request, public_id)
    with suppress(ValueError, OverflowError):
        until = datetime.fromisoformat(request.POST.get("claim", ""))
        if until == item.claimed_until:
            claims.release(request.member, item, until=until)
    return HttpResponse(status=204)


def _summary(queue: Queue) -> str:
    return render_to_string("review/summary.html", {"summary": queue.summary(), "queue": queue})
