"""Teams, their members and the members' roles."""

from django.db import transaction
from django.utils import timezone
from django.utils.text import slugify

from reviews.core import limits
from reviews.core.errors import Conflict, Forbidden, NotFound
from reviews.core.event_types import EventType
from reviews.engine import events
from reviews.engine.config.store import lock_team
from reviews.engine.workflow.releasing import release_all
from reviews.models import Membership, Role, Team, User
from reviews.models.invitations import Invitation

from .keys import revoke_key
from .users import add_user, build_user


def add_member(team: Team, email: str, role: Role, *, password: str | None = None, name: str = "") -> Membership:
    """Add a person to a team, making their account if they have none. An existing account is left as it is."""
    new_user = build_user(email, name=name, password=password)
    with transaction.atomic():
        user = User.objects.filter(email=new_user.email).first() or add_user(new_user)
        return add_membership(team, user, role)


def add_membership(team: Team, user: User, role: Role, *, actor: User | None = None) -> Membership:
    """In the caller's transaction."""
    member, created = Membership.objects.get_or_create(team=team, user=user, defaults={"role": role})
    if not created:
        raise Conflict(f"{user.email} is already in this team, as {member.role}.", field="email")
    Invitation.objects.unanswered().filter(team=team, email=user.email).update(closed_at=timezone.now())
    events.audit(EventType.MEMBER_ADDED, team, actor=actor, email=user.email, role=role)
    return member


def lock_as_admin(admin: Membership) -> None:
    """The role is read again under the lock, since another admin may just have taken it away."""
    lock_team(admin.team)
    if not Membership.objects.at_least(Role.ADMIN).filter(pk=admin.pk).exists():
        raise Forbidden("Only an admin of this team can do this.")


@transaction.atomic
def set_role(admin: Membership, member: Membership, role: Role) -> Membership:
    member = _lock_member(admin, member)
    if member.role != role:
        before = member.role
        member.role = role
        _save_access(admin, member)
        events.audit(
            EventType.MEMBER_ROLE_CHANGED, admin.team, actor=admin.user, email=member.user.email, old=before, role=role
        )
    return member


@transaction.atomic
def set_active(admin: Membership, member: Membership, active: bool) -> Membership:
    """Deactivation concerns this team alone. The person's decisions stay on record; their keys are revoked."""
    member = _lock_member(admin, member)
    if member.is_active != active:
        member.is_active = active
        _save_access(admin, member)
        type = EventType.MEMBER_REACTIVATED if active else EventType.MEMBER_DEACTIVATED
        events.audit(type, admin.team, actor=admin.user, email=member.user.email)
    return member


def _lock_member(admin: Membership, member: Membership) -> Membership:
    if member.team_id != admin.team_id:
        raise NotFound("There is no such person in this team.")
    lock_as_admin(admin)
    return Membership.objects.select_related("user", "team").get(pk=member.pk)


def _save_access(admin: Membership, member: Membership) -> None:
    """Store a changed membership, and take away what the person may no longer hold."""
    team = member.team
    now = timezone.now()
    member.save(update_fields=["role", "is_active"])
    if not Membership.objects.at_least(Role.ADMIN).filter(team=team).exists():
        raise Conflict(f"{member.user} is this team's last admin. Make someone else an admin first.")
    if not (member.is_active and member.is_admin):
        # A former admin has seen the links of their invitations, and could use one to get back in.
        for invitation in Invitation.objects.unanswered().filter(team=team, inviter=member.user):
            Invitation.objects.filter(pk=invitation.pk).update(closed_at=now)
            events.audit(EventType.INVITATION_WITHDRAWN, team, actor=admin.user, email=invitation.email)
    if not (member.is_active and member.can_review):
        release_all(member, actor=admin.user)
    if not member.is_active:
        for key in member.keys.filter(revoked_at=None):
            revoke_key(admin, key)


@transaction.atomic
def add_team(admin: Membership, name: str) -> Membership:
    """Make a team with this person as its admin. Teams spend the server's resources, so not every admin may."""
    if not admin.team.is_default:
        raise Forbidden("Only an admin of the first team can add teams.")
    lock_as_admin(admin)
    limits.check(name, field="name", limit=100)
    slug = stem = slugify(name)[:50].strip("-_") or "team"
    number = 1
    while Team.objects.filter(slug=slug).exists():
        number += 1
        slug = f"{stem}-{number}"
    team = Team.objects.create(slug=slug, name=name)
    events.audit(EventType.TEAM_ADDED, admin.team, actor=admin.user, name=name)
    return add_membership(team, admin.user, Role.ADMIN, actor=admin.user)


@transaction.atomic
def rename_team(admin: Membership, name: str) -> None:
    lock_as_admin(admin)
    limits.check(name, field="name", limit=100)
    if name != admin.team.name:
        Team.objects.filter(pk=admin.team_id).update(name=name)
        events.audit(EventType.TEAM_RENAMED, admin.team, actor=admin.user, old=admin.team.name, name=name)
