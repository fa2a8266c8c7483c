"""Adding people and API keys."""

import secrets
from datetime import timedelta

from allauth.account.models import EmailAddress
from django.contrib.auth.password_validation import validate_password
from django.core.exceptions import ValidationError
from django.core.validators import validate_email
from django.db import transaction
from django.utils import timezone
from django.utils.crypto import salted_hmac

from . import events, limits
from .errors import Conflict, Invalid
from .models import ApiKey, Membership, Role, Team, User

KEY_PREFIX = "rd_"


@transaction.atomic
def add_member(
    team: Team, email: str, role: Role, *, password: str | None = None, name: str = "", actor: User | None = None
) -> Membership:
    """Add a person to a team, making their account if they have none. An existing account is left as it is."""
    email = clean_email(email)
    limits.check(name, field="name", limit=100)
    user = User.objects.filter(email=email).first()
    if user is None:
        user = User(email=email, name=name)
        user.set_password(password)
        user.save()
        # Whoever adds a person vouches for the address; allauth needs it verified before two-step sign-in.
        EmailAddress.objects.create(user=user, email=email, primary=True, verified=True)
    member, created = Membership.objects.get_or_create(team=team, user=user, defaults={"role": role})
    if not created:
        raise Conflict(f"{email} is already in this team, as {member.role}.", field="email")
    events.audit("member.added", team, actor=actor, email=email, role=role)
    return member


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
    events.audit("key.added", member.team, actor=actor, email=member.user.email, prefix=stored.prefix)
    return key


def find_key(key: str) -> ApiKey | None:
    """The stored key, if it and its member are in force."""
    keys = ApiKey.objects.filter(revoked_at=None, member__is_active=True, member__user__is_active=True)
    found = keys.select_related("member__user", "member__team").filter(digest=ApiKey.digest_of(key)).first()
    now = timezone.now()
    # Once a minute is exact enough, and keeps reads from becoming writes.
    if found and (found.used_at is None or now - found.used_at > timedelta(minutes=1)):
        ApiKey.objects.filter(pk=found.pk).update(used_at=now)
    return found
