"""Creating the first admin, through a link that the server prints."""

import secrets

from django.db import transaction
from django.utils.crypto import salted_hmac

from reviews.core.errors import Conflict
from reviews.models import Membership, Role, Team, User

from .memberships import add_membership
from .users import add_user, build_user, check_password


def setup_token() -> str | None:
    """The secret in the link that creates the first admin. There is none once an admin exists."""
    if Membership.objects.filter(role=Role.ADMIN).exists():
        return None
    return salted_hmac("redraft.setup", Team.default().public_id, algorithm="sha256").hexdigest()[:32]


def is_setup_token(token: str) -> bool:
    expected = setup_token()
    return expected is not None and secrets.compare_digest(token.encode(errors="replace"), expected.encode())


def add_first_admin(token: str, email: str, password: str, *, name: str = "") -> Membership:
    check_password(password)
    user = build_user(email, name=name, password=password)
    with transaction.atomic():
        team = Team.objects.select_for_update().get(pk=Team.default().pk)
        if not is_setup_token(token):
            raise Conflict("This link has been used. Sign in instead.")
        if User.objects.filter(email=user.email).exists():
            raise Conflict("This address already has an account. Use another.", field="email")
        return add_membership(team, add_user(user), Role.ADMIN)
