"""Every stored secret at once: encrypting them under a new key, and finding those that no key fits."""

import logging
from collections.abc import Iterator

from allauth.mfa.models import Authenticator
from django.apps import apps
from django.core.exceptions import ImproperlyConfigured
from django.db import connection, transaction

from reviews.models.base import decrypt, encrypt

TWO_STEP_SECRETS = {"secret", "seed"}

logger = logging.getLogger(__name__)


@transaction.atomic
def rotate() -> int:
    """All or nothing. Returns how many secrets there are."""
    count = 0
    for model in apps.get_app_config("reviews").get_models():
        rows = model._base_manager.select_for_update()
        for column in (field.name for field in model._meta.fields if field.name.endswith("_encrypted")):
            for pk, token in list(rows.exclude(**{column: ""}).values_list("pk", column)):
                count += rows.filter(pk=pk).update(**{column: encrypt(decrypt(token))})
    for authenticator in Authenticator.objects.select_for_update():
        for name in authenticator.data.keys() & TWO_STEP_SECRETS:
            authenticator.data[name] = encrypt(decrypt(authenticator.data[name]))
            count += 1
        authenticator.save(update_fields=["data"])
    return count


def count_unreadable() -> int:
    count = 0
    for token in _stored_secrets():
        try:
            decrypt(token)
        except ImproperlyConfigured:
            count += 1
    return count


def _stored_secrets() -> Iterator[str]:
    """Found by the tables' own columns, since a backup reads a database that may be from an older release."""
    quote = connection.ops.quote_name
    with connection.cursor() as cursor:
        for table in connection.introspection.django_table_names(only_existing=True):
            for column in connection.introspection.get_table_description(cursor, table):
                # An endpoint's old secret is not needed, and rotating it away is how an unreadable one is mended.
                if column.name.endswith("_encrypted") and not column.name.startswith("old_"):
                    cursor.execute(f"SELECT {quote(column.name)} FROM {quote(table)}")
                    yield from (token for (token,) in cursor.fetchall())
    for data in Authenticator.objects.values_list("data", flat=True):
        yield from (data[name] for name in data.keys() & TWO_STEP_SECRETS)


def log_unreadable() -> None:
    if count := count_unreadable():
        logger.error(
            "Stored secrets that cannot be decrypted: %s. Restore the file encryption-key or REDRAFT_ENCRYPTION_KEYS, "
            "or enter them again.",
            count,
        )
