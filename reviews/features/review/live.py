"""What an open review screen asks in the background."""

from contextlib import suppress
from datetime import datetime
from typing import Any

from django.db import transaction
from django.http import HttpResponse, JsonResponse
from django.template.loader import render_to_string
from django.urls import reverse
from django.views.decorators.http import require_POST

from reviews.engine.workflow import claims
from reviews.engine.workflow.pipeline_cache import PipelineCache
from reviews.engine.workflow.review_queue import Queue
from reviews.models import Role
from reviews.web.access import MemberRequest, requires

from . import rewriting, unsent, writing
from .form_values import read_number, read_opened_at
from .lookups import find_item, find_queue
from .screen import Screen


@requires(Role.SUBMITTER)
@require_POST
def autosave(request: MemberRequest, public_id: str) -> HttpResponse:
    member = request.member
    item = find_item(request, public_id, PipelineCache(member.team))
    typed = unsent.Typed.read(item, request.POST)
    opened_at = read_opened_at(request.POST)
    with transaction.atomic():
        # An autosave that a decision has overtaken must not bring the sent text back.
        if opened_at and item.decisions.filter(reviewer=member.user, created_at__gt=opened_at).exists():
            return JsonResponse({"saved": False})
        edit = unsent.keep(member, item, typed)
    screen = Screen(member, item)
    screen.unsent = unsent.fitted(edit, screen.base)
    warnings = screen.edit_warnings if typed.edit and screen.can.use_editor else None
    context = {"screen": screen, "item": item, "draft": screen.draft, "warnings": warnings, "request": request}
    # The page may show an older draft, which these checks would not be about.
    is_current = screen.can.comment and screen.draft and screen.draft.number == read_number(request.POST, "draft", 0)
    parts = _parts(["warnings", "edit_verdict", "set_aside"], context)
    if is_current:
        parts |= _parts(["checks", "scope"], context)
    if is_current and item.stage:
        parts |= _parts(["approval_count", "approve_label"], context)
    if is_current and screen.shows_editor_text:
        for index, field in enumerate(screen.fields):
            parts[f"field-notes-{index}"] = render_to_string("review/field_notes.html", {"field": field}).strip()
    return JsonResponse({"saved": True, "known": typed.fingerprints(), "parts": parts})


@requires(Role.VIEWER)
@require_POST
def pulse(request: MemberRequest, public_id: str) -> HttpResponse:
    """Renew the claim, and say whether the page is out of date."""
    member = request.member
    pipelines = PipelineCache(member.team)
    item = find_item(request, public_id, pipelines)
    screen = Screen(member, item)
    screen.claim()
    in_queue = "queue" in request.POST and member.can_review
    context = {"screen": screen, "item": item}
    parts = _parts(["standing", "approval_count", "approvers"], context)
    if item.stage == request.POST.get("stage"):
        parts |= _parts(["approve_label"], context)
    parts["summary"] = _summary(find_queue(request, pipelines)) if in_queue else ""
    known = unsent.Known.read(request.POST)
    newer = None if item.is_open else screen.progress.newer
    return JsonResponse(
        {
            "typed_elsewhere": known.misses_text(screen.unsent) or known.misses_comments(screen.unsent),
            "stamp": screen.progress.stamp,
            "message": screen.progress.change_message,
            "newer": reverse("review_item" if in_queue else "item", args=[newer.public_id]) if newer else "",
            "working": screen.progress.is_working,
            "claim": item.claimed_until.isoformat() if item.claimed_until else "",
            "draft": item.shown.number if item.shown else 0,
            "notes": item.notes.count(),
            "approvals": screen.path.approvals,
            "parts": parts,
        }
    )


@requires(Role.VIEWER)
@require_POST
def being_written(request: MemberRequest, public_id: str) -> HttpResponse:
    """Asked several times a second while a model works, so it reads little."""
    item = find_item(request, public_id, PipelineCache(request.member.team))
    draft = writing.progress(item)
    rewrite = None if draft else rewriting.progress(request.member, item)
    return JsonResponse({"state": item.state, "draft": draft, "rewrite": rewrite})


@requires(Role.REVIEWER)
@require_POST
def queue_pulse(request: MemberRequest) -> HttpResponse:
    """The stamp differs from the empty page's when there is work, or another reason for there being none."""
    queue = find_queue(request, PipelineCache(request.member.team))
    return JsonResponse({"stamp": "work" if queue.available().exists() else str(queue.why_empty())})


@requires(Role.VIEWER)
@require_POST
def leave(request: MemberRequest, public_id: str) -> HttpResponse:
    item = find_item(request, public_id)
    with suppress(ValueError, OverflowError):
        until = datetime.fromisoformat(request.POST.get("claim", ""))
        if until == item.claimed_until:
            claims.release(request.member, item, until=until)
    return HttpResponse(status=204)


def _parts(names: list[str], context: dict[str, Any]) -> dict[str, str]:
    """HTML by the id of the element that it fills."""
    return {name.replace("_", "-"): render_to_string(f"review/{name}.html", context).strip() for name in names}


def _summary(queue: Queue) -> str:
    return render_to_string("review/summary.html", {"summary": queue.summary(), "queue": queue})
