"""Encrypting every stored secret again, under the first of REDRAFT_ENCRYPTION_KEYS."""

from allauth.mfa.models import Authenticator
from django.apps import apps
from django.db import transaction

from reviews.models.base import decrypt, encrypt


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
        for name in authenticator.data.keys() & {"secret", "seed"}:
            authenticator.data[name] = encrypt(decrypt(authenticator.data[name]))
            count += 1
        authenticator.save(update_fields=["data"])
    return count
