"""Inviting people. An invitation adds nobody by itself, so an admin gains no control over an existing account."""

import secrets
from datetime import timedelta

from django.db import transaction
from django.utils import timezone

from reviews.core.errors import Conflict, Forbidden, NotFound
from reviews.core.event_types import EventType
from reviews.engine import events
from reviews.engine.config.store import lock_team
from reviews.models import ApiKey, Membership, Role, User
from reviews.models.invitations import Invitation

from . import memberships, users

LIFETIME = timedelta(days=7)


@transaction.atomic
def invite(admin: Membership, email: str, role: Role) -> tuple[Invitation, str]:
    """Return the invitation and its link's secret, which cannot be shown again. An earlier link stops working."""
    memberships.lock_as_admin(admin)
    email = users.clean_email(email)
    now = timezone.now()
    if member := admin.team.memberships.filter(user__email=email).first():
        advice = "" if member.is_active else " Reactivate them in the list of people."
        raise Conflict(f"{email} is already in this team.{advice}", field="email")
    Invitation.objects.unanswered().filter(team=admin.team, email=email).update(closed_at=now)
    token = secrets.token_urlsafe(32)
    invitation = Invitation.objects.create(
        team=admin.team,
        email=email,
        role=role,
        inviter=admin.user,
        digest=ApiKey.digest_of(token),
        expires_at=now + LIFETIME,
    )
    events.audit(EventType.INVITATION_ADDED, admin.team, actor=admin.user, email=email, role=role)
    return invitation, token


@transaction.atomic
def withdraw(admin: Membership, invitation: Invitation) -> None:
    memberships.lock_as_admin(admin)
    if not Invitation.objects.unanswered().filter(pk=invitation.pk, team=admin.team).update(closed_at=timezone.now()):
        raise Conflict("This invitation has already been accepted or withdrawn.")
    events.audit(EventType.INVITATION_WITHDRAWN, admin.team, actor=admin.user, email=invitation.email)


def find(token: str) -> Invitation | None:
    return Invitation.objects.usable().select_related("team", "inviter").filter(digest=ApiKey.digest_of(token)).first()


@transaction.atomic
def accept(invitation: Invitation, user: User) -> Membership:
    """Join with the account that the person is signed in to."""
    if user.email != invitation.email:
        raise Forbidden(f"This invitation is for {invitation.email}.")
    return _join(invitation, user)


def accept_as_new(invitation: Invitation, *, name: str, password: str) -> Membership:
    users.check_password(password)
    user = users.build_user(invitation.email, name=name, password=password)
    with transaction.atomic():
        lock_team(invitation.team)
        return _join(invitation, users.add_user(user, verified=False))


@transaction.atomic
def accept_all(email: str, *, name: str) -> None:
    """Let in someone who has proved their address and is in no team yet. Others choose by opening the link."""
    if Membership.objects.active().filter(user__email=email).exists():
        return
    for invitation in Invitation.objects.usable().filter(email=email).order_by("team_id"):
        lock_team(invitation.team)
        if Invitation.objects.usable().filter(pk=invitation.pk).exists():
            user = User.objects.filter(email=email).first() or users.add_user(users.build_user(email, name=name))
            _join(invitation, user)


def _join(invitation: Invitation, user: User) -> Membership:
    team = invitation.team
    lock_team(team)
    if not Invitation.objects.usable().filter(pk=invitation.pk).update(closed_at=timezone.now()):
        raise NotFound("This invitation has been used or withdrawn, or has expired.")
    member, created = Membership.objects.get_or_create(team=team, user=user, defaults={"role": invitation.role})
    if created:
        events.audit(EventType.INVITATION_ACCEPTED, team, actor=user, email=user.email, role=member.role)
    return member
