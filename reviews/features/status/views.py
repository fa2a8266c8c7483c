from contextlib import suppress

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.template.defaultfilters import pluralize
from django.views.decorators.http import require_POST

from reviews.core.errors import Refused
from reviews.engine import workflow
from reviews.engine.events import webhooks
from reviews.models import Role, State
from reviews.web.access import MemberRequest, requires

from .figures import figures, undelivered

RETRIES_AT_ONCE = 500


@requires(Role.ADMIN)
def status(request: MemberRequest) -> HttpResponse:
    return render(request, "status/status.html", figures(request.member.team))


@requires(Role.ADMIN)
@require_POST
def retry_items(request: MemberRequest, public_id: str = "") -> HttpResponse:
    """One failed item, or all of them."""
    failed, count = request.member.team.items.filter(state=State.FAILED), 0
    if public_id:
        failed = failed.filter(pk=get_object_or_404(request.member.team.items, public_id=public_id).pk)
    for item in failed.order_by("id")[:RETRIES_AT_ONCE]:
        with suppress(Refused):  # Someone else has dealt with it meanwhile.
            workflow.retry(request.member, item)
            count += 1
    messages.success(request, f"Trying {count} item{pluralize(count)} again.")
    return redirect("status")


@requires(Role.ADMIN)
@require_POST
def retry_deliveries(request: MemberRequest, public_id: str = "") -> HttpResponse:
    """One undelivered event, or all that were given up."""
    team, actor, count = request.member.team, request.member.user, 1
    try:
        if public_id:
            webhooks.redeliver(get_object_or_404(undelivered(team), public_id=public_id), actor=actor)
        else:
            count = webhooks.replay_failed(team, actor=actor)
    except Refused as refusal:
        messages.error(request, refusal.message)
    else:
        messages.success(request, f"Sending {count} deliver{pluralize(count, 'y,ies')} again.")
    return redirect("status")
