"""Puts what allauth's pages change into the audit log."""

from typing import Any

from allauth.account import signals as account
from allauth.mfa import signals as mfa
from allauth.mfa.models import Authenticator
from django.dispatch import receiver

from .. import people
from ..models import User


@receiver([account.password_changed, account.password_reset])
def _password_changed(user: User, **kwargs: Any) -> None:
    people.note_account_change("account.password_changed", user)


@receiver([mfa.authenticator_added, mfa.authenticator_removed])
def _two_step_changed(signal: Any, user: User, authenticator: Authenticator, **kwargs: Any) -> None:
    if authenticator.type == Authenticator.Type.TOTP:
        on = signal is mfa.authenticator_added
        people.note_account_change("account.two_step_on" if on else "account.two_step_off", user)


@receiver(mfa.authenticator_reset)
def _codes_replaced(user: User, **kwargs: Any) -> None:
    people.note_account_change("account.codes_replaced", user)
