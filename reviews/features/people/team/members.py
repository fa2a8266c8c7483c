"""The People page: members, roles and invitations."""

from typing import Any

from allauth.mfa.models import Authenticator
from django.conf import settings
from django.contrib import messages
from django.db.models import Exists, OuterRef
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.template.defaultfilters import pluralize
from django.urls import reverse
from django.views.decorators.http import require_POST

from reviews.core.errors import Invalid, Refused
from reviews.engine.workflow import stuck
from reviews.features.people import invitations, memberships
from reviews.models import Invitation, Role
from reviews.web.access import MemberRequest, requires
from reviews.web.mail import public_url, send_now

from .forms import ROLE_HELP, InviteForm


@requires(Role.ADMIN)
def people_page(request: MemberRequest) -> HttpResponse:
    """The link of a new invitation is in this answer alone: it is never stored, not even in the session."""
    team = request.member.team
    invited = None
    form = InviteForm(request.POST if request.method == "POST" else None)
    if form.is_valid():
        try:
            invited = _invite(request, form.cleaned_data["email"], Role(form.cleaned_data["role"]))
        except Refused as refusal:
            form.refuse(refusal)
        else:
            form = InviteForm()
    two_step = Authenticator.objects.filter(user=OuterRef("user"), type=Authenticator.Type.TOTP)
    members = team.memberships.select_related("user").annotate(two_step=Exists(two_step))
    context = {
        "form": form,
        "invited": invited,
        "members": members.order_by("-is_active", "user__email"),
        "invitations": Invitation.objects.unanswered().filter(team=team).select_related("inviter").order_by("email"),
        "roles": ROLE_HELP.items(),
        "sends_email": bool(settings.EMAIL_URL),
    }
    return render(request, "people/people.html", context, status=422 if form.errors else 200)


@requires(Role.ADMIN)
@require_POST
def member_change(request: MemberRequest, public_id: str) -> HttpResponse:
    admin = request.member
    member = get_object_or_404(admin.team.memberships, public_id=public_id)
    active = request.POST.get("active")
    role = request.POST.get("role")
    try:
        if active in ("yes", "no"):
            member = memberships.set_active(admin, member, active == "yes")
            outcome = "is active again" if member.is_active else "is deactivated"
        elif role in Role.values:
            member = memberships.set_role(admin, member, Role(role))
            outcome = f"now has the role {member.role}"
        else:
            raise Invalid("Choose one of the four roles.")
    except Refused as refusal:
        messages.error(request, refusal.message)
        return redirect("people")
    messages.success(request, f"{member.user} {outcome}.")
    _warn_of_stuck_items(request)
    lost_own_access = member.pk == admin.pk and not (member.is_active and member.is_admin)
    return redirect("account" if lost_own_access else "people")


@requires(Role.ADMIN)
@require_POST
def invitation_withdraw(request: MemberRequest, public_id: str) -> HttpResponse:
    invitation = get_object_or_404(Invitation, team=request.member.team, public_id=public_id)
    try:
        invitations.withdraw(request.member, invitation)
    except Refused as refusal:
        messages.error(request, refusal.message)
    else:
        messages.success(request, f"The invitation for {invitation.email} is withdrawn.")
    return redirect("people")


def _warn_of_stuck_items(request: MemberRequest) -> None:
    count = sum(len(group.item_ids) for group in stuck.find(request.member.team))
    if count:
        items = f"{count:,} {pluralize(count, 'item has,items have')}"
        messages.warning(request, f"{items} too few people left to decide. The Status page shows what to do.")


def _invite(request: MemberRequest, email: str, role: Role) -> dict[str, Any]:
    invitation, token = invitations.invite(request.member, email, role)
    invited = {"invitation": invitation, "link": public_url(request, reverse("join", args=[token])), "mail": ""}
    if settings.EMAIL_URL:
        was_sent = send_now(invitation.email, f"Join {invitation.team}", "people/invitation_email.txt", invited)
        return invited | {"mail": "sent" if was_sent else "failed"}
    return invited
