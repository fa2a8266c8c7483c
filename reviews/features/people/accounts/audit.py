"""Puts what allauth's pages change into the audit log."""

from typing import Any

from allauth.account import signals as account
from allauth.mfa import signals as mfa
from allauth.mfa.models import Authenticator
from django.dispatch import receiver

from reviews.core.event_types import EventType
from reviews.features.people import users
from reviews.models import User


@receiver([account.password_changed, account.password_reset])
def _password_changed(user: User, **kwargs: Any) -> None:
    users.note_account_change(EventType.ACCOUNT_PASSWORD_CHANGED, user)


@receiver([mfa.authenticator_added, mfa.authenticator_removed])
def _two_step_changed(signal: Any, user: User, authenticator: Authenticator, **kwargs: Any) -> None:
    if authenticator.type == Authenticator.Type.TOTP:
        on = signal is mfa.authenticator_added
        users.note_account_change(EventType.ACCOUNT_TWO_STEP_ON if on else EventType.ACCOUNT_TWO_STEP_OFF, user)


@receiver(mfa.authenticator_reset)
def _codes_replaced(user: User, **kwargs: Any) -> None:
    users.note_account_change(EventType.ACCOUNT_CODES_REPLACED, user)
