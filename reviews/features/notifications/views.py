from django.conf import settings
from django.contrib import messages
from django.db import transaction
from django.db.models import OuterRef, Q, Subquery
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from reviews.core.event_types import EventType
from reviews.engine import events
from reviews.engine.events.notifications import send_test
from reviews.models import Role
from reviews.models.notifications import Notification, Topic
from reviews.web.access import MemberRequest, requires

from .forms import ChannelForm, EmailForm
from .schemes import EXAMPLES

RECENT = 15


@requires(Role.VIEWER)
def notifications(request: MemberRequest) -> HttpResponse:
    member, team = request.member, request.member.team
    form = EmailForm(member, request.POST if request.method == "POST" else None)
    if form.is_valid():
        form.save()
        messages.success(request, "Your email choices are saved.")
        return redirect("notifications")
    newest = Notification.objects.filter(channel=OuterRef("pk")).order_by("-id")
    sent = team.notifications.filter(Q() if member.is_admin else Q(member=member))
    recent = list(sent.select_related("channel", "member__user").order_by("-id")[:RECENT])
    context = {
        "form": form,
        "has_email": bool(settings.EMAIL_URL),
        "has_links": bool(settings.REDRAFT_URL),
        "channels": team.channels.annotate(last_error=Subquery(newest.values("error")[:1])),
        "topics": Topic.choices,
        "recent": recent,
        "sending": any(each.state == Notification.State.PENDING and not each.error for each in recent),
    }
    return render(request, "notifications/page.html", context, status=422 if form.errors else 200)


@requires(Role.VIEWER)
@require_POST
def email_test(request: MemberRequest) -> HttpResponse:
    send_test(request.member)
    return redirect("notifications")


@requires(Role.ADMIN)
def channel(request: MemberRequest, public_id: str = "") -> HttpResponse:
    team = request.member.team
    stored = get_object_or_404(team.channels, public_id=public_id) if public_id else None
    form = ChannelForm(team, stored, request.POST if request.method == "POST" else None)
    if form.is_valid():
        messages.success(request, f"{form.save(request.member.user)} is saved. Send a test to see that it works.")
        return redirect("notifications")
    context = {"form": form, "channel": stored, "examples": EXAMPLES}
    return render(request, "notifications/channel.html", context, status=422 if form.errors else 200)


@requires(Role.ADMIN)
@require_POST
def channel_test(request: MemberRequest, public_id: str) -> HttpResponse:
    send_test(get_object_or_404(request.member.team.channels, public_id=public_id))
    return redirect("notifications")


@requires(Role.ADMIN)
@require_POST
@transaction.atomic
def channel_remove(request: MemberRequest, public_id: str) -> HttpResponse:
    stored = get_object_or_404(request.member.team.channels, public_id=public_id)
    events.audit(EventType.CHANNEL_REMOVED, stored.team, actor=request.member.user, name=stored.name)
    stored.delete()
    messages.success(request, f"{stored} is removed.")
    return redirect("notifications")
