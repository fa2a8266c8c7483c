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


def build_user(email: str, *, name: str = "", password: str | None = None) -> User:
    """An unsaved account. Call it before a transaction: hashing is slow, and on SQLite every writer would wait."""
    user = User(email=clean_email(email), name=name)
    limits.check(name, field="name", limit=100)
    user.set_password(password)
    return user


def add_user(user: User, *, verified: bool = True) -> User:
    """`verified` means that the operator or the sign-on provider vouches for the address; a team's admin cannot."""
    try:
        with transaction.atomic():
            user.save()
    except IntegrityError:
        raise Conflict(f"{user.email} already has an account. Sign in to it first.") from None
    EmailAddress.objects.create(user=user, email=user.email, primary=True, verified=verified)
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
