"""People, their roles, their teams and their API keys."""

import secrets
from datetime import timedelta

from allauth.account.models import EmailAddress
from django.contrib.auth.password_validation import validate_password
from django.core.exceptions import ValidationError
from django.core.validators import validate_email
from django.db import IntegrityError, transaction
from django.db.models import QuerySet
from django.utils import timezone
from django.utils.crypto import salted_hmac
from django.utils.text import slugify

from reviews.core import limits
from reviews.core.errors import Conflict, Forbidden, Invalid, NotFound
from reviews.core.event_types import EventType
from reviews.engine import events
from reviews.engine.workflow.releasing import release_all
from reviews.models import ApiKey, Membership, Role, Team, User, compiled
from reviews.models.invitations import Invitation

KEY_PREFIX = "rd_"


@transaction.atomic
def add_member(
    team: Team, email: str, role: Role, *, password: str | None = None, name: str = "", actor: User | None = None
) -> Membership:
    """Add a person to a team, making their account if they have none. An existing account is left as it is."""
    email = clean_email(email)
    limits.check(name, field="name", limit=100)
    user = User.objects.filter(email=email).first() or add_user(email, name=name, password=password)
    member, created = Membership.objects.get_or_create(team=team, user=user, defaults={"role": role})
    if not created:
        raise Conflict(f"{email} is already in this team, as {member.role}.", field="email")
    Invitation.objects.unanswered().filter(team=team, email=email).update(closed_at=timezone.now())
    events.audit(EventType.MEMBER_ADDED, team, actor=actor, email=email, role=role)
    return member


def add_user(email: str, *, name: str = "", password: str | None = None, verified: bool = True) -> User:
    """`verified` means that the operator or the sign-on provider vouches for the address; a team's admin cannot."""
    user = User(email=email, name=name)
    user.set_password(password)
    try:
        with transaction.atomic():
            user.save()
    except IntegrityError:
        raise Conflict(f"{email} already has an account. Sign in to it first.") from None
    EmailAddress.objects.create(user=user, email=email, primary=True, verified=verified)
    return user


def lock_team(team: Team) -> Team:
    """Changes of access to one team take turns."""
    return Team.objects.select_for_update(no_key=True).get(pk=team.pk)


def lock_as_admin(admin: Membership) -> None:
    """The role is read again under the lock, since another admin may just have taken it away."""
    lock_team(admin.team)
    if not Membership.objects.at_least(Role.ADMIN).filter(pk=admin.pk).exists():
        raise Forbidden("Only an admin of this team can do this.")


@transaction.atomic
def set_role(admin: Membership, member: Membership, role: Role) -> Membership:
    member = _lock_member(admin, member)
    if member.role != role:
        before, member.role = member.role, role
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
    team, now = member.team, timezone.now()
    member.save(update_fields=["role", "is_active"])
    if not Membership.objects.at_least(Role.ADMIN).filter(team=team).exists():
        raise Conflict(f"{member.user} is this team's last admin. Make someone else an admin first.")
    if not (member.is_active and member.is_admin):
        # They have seen these links, and could let themselves back in with one.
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
    return add_member(team, admin.user.email, Role.ADMIN, actor=admin.user)


@transaction.atomic
def rename_team(admin: Membership, name: str) -> None:
    lock_as_admin(admin)
    limits.check(name, field="name", limit=100)
    if name != admin.team.name:
        Team.objects.filter(pk=admin.team_id).update(name=name)
        events.audit(EventType.TEAM_RENAMED, admin.team, actor=admin.user, old=admin.team.name, name=name)


def note_account_change(type: EventType, user: User, *, by_operator: bool = False) -> None:
    """A change in how someone signs in concerns each team that they are in."""
    for member in Membership.objects.active().filter(user=user):
        events.audit(type, member.team, actor=None if by_operator else user, email=user.email)


def clean_email(email: str) -> str:
    email = email.strip().lower()
    limits.check(email, field="email", limit=254)
    try:
        validate_email(email)
    except ValidationError:
        raise Invalid(f"{email!r} is not an email address.", field="email") from None
    return email


def check_password(password: str) -> None:
    try:
        validate_password(password)
    except ValidationError as error:
        raise Invalid(" ".join(error.messages), field="password") from None


def setup_token() -> str | None:
    """The secret in the link that creates the first admin. There is none once an admin exists."""
    if Membership.objects.filter(role=Role.ADMIN).exists():
        return None
    return salted_hmac("redraft.setup", Team.default().public_id, algorithm="sha256").hexdigest()[:32]


@transaction.atomic
def add_first_admin(token: str, email: str, password: str, *, name: str = "") -> Membership:
    team = Team.objects.select_for_update().get(pk=Team.default().pk)
    if not is_setup_token(token):
        raise Conflict("This link has been used. Sign in instead.")
    check_password(password)
    if User.objects.filter(email=clean_email(email)).exists():
        raise Conflict("This address already has an account. Use another.", field="email")
    return add_member(team, email, Role.ADMIN, password=password, name=name)


def is_setup_token(token: str) -> bool:
    expected = setup_token()
    return expected is not None and secrets.compare_digest(token.encode(errors="replace"), expected.encode())


@transaction.atomic
def add_key(member: Membership, *, name: str = "", actor: User | None = None) -> str:
    """Return a new key. It cannot be shown again."""
    limits.check(name, field="name", limit=100)
    key = KEY_PREFIX + secrets.token_urlsafe(32)
    stored = ApiKey.objects.create(member=member, name=name, prefix=key[:9], digest=ApiKey.digest_of(key))
    events.audit(EventType.KEY_ADDED, member.team, actor=actor, email=member.user.email, prefix=stored.prefix)
    return key


@transaction.atomic
def revoke_key(member: Membership, key: ApiKey) -> None:
    """People revoke their own keys, and admins any key of their team."""
    if key.member.team_id != member.team_id or not (member.is_admin or key.member_id == member.pk):
        raise NotFound("There is no such key.")
    if ApiKey.objects.filter(pk=key.pk, revoked_at=None).update(revoked_at=timezone.now()):
        events.audit(
            EventType.KEY_REVOKED, member.team, actor=member.user, email=key.member.user.email, prefix=key.prefix
        )


def find_key(key: str) -> ApiKey | None:
    """The stored key, if it and its member are in force."""
    found = _key_in_force(ApiKey.digest_of(key))
    now = timezone.now()
    # Once a minute is exact enough, and keeps reads from becoming writes.
    if found and (found.used_at is None or now - found.used_at > timedelta(minutes=1)):
        ApiKey.objects.filter(pk=found.pk).update(used_at=now)
    return found


@compiled.first
def _key_in_force(digest: str) -> QuerySet[ApiKey]:
    keys = ApiKey.objects.filter(digest=digest, revoked_at=None, member__is_active=True, member__user__is_active=True)
    return keys.select_related("member__user", "member__team")
