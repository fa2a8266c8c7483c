"""Accounts, which belong to no one team: their addresses and passwords."""

from allauth.account.models import EmailAddress
from django.contrib.auth.password_validation import validate_password
from django.core.exceptions import ValidationError
from django.core.validators import validate_email
from django.db import IntegrityError, transaction

from reviews.core import limits
from reviews.core.errors import Conflict, Invalid
from reviews.core.event_types import EventType
from reviews.engine import events
from reviews.models import Membership, User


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


def note_account_change(type: EventType, user: User, *, by_operator: bool = False) -> None:
    """A change in how someone signs in concerns each team that they are in."""
    for member in Membership.objects.active().filter(user=user):
        events.audit(type, member.team, actor=None if by_operator else user, email=user.email)
