"""A team's secrets: the one that signs calls to its services, and named ones for authorisation headers."""

import base64
import os
from functools import cached_property

from django.core.exceptions import ImproperlyConfigured
from django.db import transaction
from django.utils import timezone

from agents.faults import LastingFault
from reviews.core.event_types import EventType
from reviews.engine import events
from reviews.models import Team, User
from reviews.models.providers import Secret
from reviews.models.statements import rows_where


def new_signing_secret() -> str:
    return "whsec_" + base64.b64encode(os.urandom(24)).decode()


def signing_secret(team: Team) -> Secret:
    """It is made when it is first needed."""
    fresh = Secret()
    fresh.value = new_signing_secret()
    return team.secrets.get_or_create(name=Secret.SIGNING, defaults={"value_encrypted": fresh.value_encrypted})[0]


@transaction.atomic
def rotate_signing_secret(team: Team, *, actor: User | None = None) -> Secret:
    secret = signing_secret(team)
    secret.value, secret.changed_at = new_signing_secret(), timezone.now()
    secret.save()
    events.audit(EventType.SIGNING_SECRET_ROTATED, team, actor=actor)
    return secret


class Keyring:
    """A team's secrets, read from the database once and decrypted when asked for."""

    def __init__(self, team: Team) -> None:
        self._named = {secret.name: secret for secret in rows_where(Secret, "team_id", team.pk)}
        self._signing = self._named.pop(Secret.SIGNING) if Secret.SIGNING in self._named else signing_secret(team)

    @cached_property
    def signing(self) -> str:
        """Empty when it cannot be decrypted, which stops only the calls that need a signature."""
        try:
            return self._signing.value
        except ImproperlyConfigured:
            return ""

    def named(self, name: str) -> str:
        if name not in self._named:
            raise LastingFault(f"The secret “{name}” is not set. An admin can add it under Settings, Secrets.")
        try:
            return self._named[name].value
        except ImproperlyConfigured as error:
            raise LastingFault(str(error)) from None
