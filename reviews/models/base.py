"""Pieces that several models share."""

import hashlib
import json
import os
from functools import cache
from typing import Any

from cryptography.fernet import Fernet, InvalidToken, MultiFernet
from django.conf import settings
from django.core.exceptions import ImproperlyConfigured
from django.db import models
from django.utils import timezone

ERASED = "(erased)"
"""In place of a copy of an erased item's text."""

_BASE32 = b"abcdefghijklmnopqrstuvwxyz234567" * 8


def new_public_id() -> str:
    """24 characters of lower-case base 32: 120 random bits."""
    return os.urandom(24).translate(_BASE32).decode()


def derived_public_id(*facts: Any) -> str:
    """An id that is the same whenever the facts are. With a random id among them, it is as hard to guess."""
    digest = hashlib.sha256(json.dumps(facts, sort_keys=True).encode()).digest()
    return digest[:24].translate(_BASE32).decode()


class Public(models.Model):
    """Named in URLs and payloads by a random id, which reveals neither order nor volume."""

    public_id = models.CharField(max_length=24, unique=True, default=new_public_id, editable=False)

    class Meta:
        abstract = True


class Record(models.Model):
    """Written once. Only erasure and retention change a record, and they use queryset methods."""

    created_at = models.DateTimeField(default=timezone.now, editable=False)

    class Meta:
        abstract = True

    def save(self, *args: Any, **kwargs: Any) -> None:
        if not self._state.adding:
            raise TypeError(f"A {type(self).__name__} never changes.")
        super().save(*args, **kwargs)


class Encrypted:
    """A secret kept in the column `<name>_encrypted` and decrypted only when read.

    Rows therefore load, and pages render, even when the encryption key is wrong.
    """

    def __set_name__(self, owner: type, name: str) -> None:
        self.column = f"{name}_encrypted"

    def __get__(self, instance: object, owner: type) -> str:
        return decrypt(getattr(instance, self.column, ""))

    def __set__(self, instance: object, value: str) -> None:
        setattr(instance, self.column, encrypt(value))


class HoldsSecrets:
    def holds(self, name: str, value: str) -> bool:
        """Whether the `Encrypted` attribute `name` is `value`. One that cannot be decrypted is not."""
        try:
            return getattr(self, name) == value
        except ImproperlyConfigured:
            return False


def encrypt(text: str) -> str:
    return _fernet(settings.REDRAFT_ENCRYPTION_KEYS).encrypt(text.encode()).decode() if text else ""


def decrypt(token: str) -> str:
    try:
        return _fernet(settings.REDRAFT_ENCRYPTION_KEYS).decrypt(token).decode() if token else ""
    except InvalidToken:
        raise ImproperlyConfigured(
            "A stored secret cannot be decrypted. Restore the encryption key, or enter the secret again."
        ) from None


@cache
def _fernet(keys: tuple[str, ...]) -> MultiFernet:
    try:
        return MultiFernet([Fernet(key) for key in keys])
    except ValueError:
        raise ImproperlyConfigured("REDRAFT_ENCRYPTION_KEYS: each key is 32 bytes in URL-safe base64.") from None
