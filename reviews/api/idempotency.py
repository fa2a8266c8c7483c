"""A POST with an Idempotency-Key does its work once. The work and its stored answer commit together."""

import hashlib
import json
import re
from collections.abc import Callable
from contextlib import suppress
from datetime import timedelta
from functools import wraps
from http import HTTPStatus
from typing import Any

from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.utils import timezone

from reviews.core.errors import Conflict, Invalid
from reviews.models import Membership
from reviews.models.requests import StoredAnswer

from . import errors
from .auth import KeyAuth

HEADER = "Idempotency-Key"
PATTERN = "^[ -~]{1,255}$"
KEPT = timedelta(hours=24)


def idempotent(view: Callable[..., HttpResponse]) -> Callable[..., HttpResponse]:
    @wraps(view)
    def run(request: HttpRequest, **arguments: Any) -> HttpResponse:
        try:
            if request.method == "POST" and HEADER in request.headers and (member := KeyAuth()(request)):
                return _once(request, member, lambda: view(request, **arguments))
        except Exception as error:
            return errors.handle(request, error)
        return view(request, **arguments)

    return run


def forget_old_answers() -> None:
    old = StoredAnswer.objects.filter(created_at__lt=timezone.now() - KEPT)
    while ids := list(old.values_list("pk", flat=True)[:1000]):
        StoredAnswer.objects.filter(pk__in=ids).delete()


def _once(request: HttpRequest, member: Membership, answer: Callable[[], HttpResponse]) -> HttpResponse:
    key, fingerprint = request.headers[HEADER], _fingerprint(request)
    if not re.fullmatch(PATTERN, key):
        raise Invalid("Use 1 to 255 plain ASCII characters, such as a UUID.", field=HEADER)
    with transaction.atomic():
        # A twin that arrives meanwhile waits here, on the unique index, and then finds the answer.
        stored, new = StoredAnswer.objects.get_or_create(member=member, key=key, defaults={"fingerprint": fingerprint})
        if new:
            response = answer()
            if response.status_code >= 400:
                transaction.set_rollback(True)
            else:
                stored.status, stored.body = response.status_code, response.content.decode()
                stored.save()
                stored.items.add(*member.team.items.filter(public_id__in=_ids_in(stored.body)).only("pk"))
            return response
    if stored.fingerprint != fingerprint:
        raise Invalid("This key was used for a different request.", field=HEADER)
    if not stored.body and stored.status != HTTPStatus.NO_CONTENT:
        raise Conflict("This request was carried out, and an item in its answer has been erased since.", field=HEADER)
    headers = {"Idempotent-Replayed": "true"}
    return HttpResponse(stored.body, status=stored.status, content_type="application/json", headers=headers)


def _ids_in(body: str) -> list[str]:
    """An answer about items is one item, or a list of them under `results`."""
    answer = json.loads(body or "{}")
    return [entry["id"] for entry in answer.get("results", [answer]) if "id" in entry]


def _fingerprint(request: HttpRequest) -> str:
    """The order of keys and the spacing of the JSON make no difference."""
    body = request.body
    with suppress(ValueError, RecursionError):
        body = json.dumps(json.loads(body), sort_keys=True).encode()
    return hashlib.sha256(request.get_full_path().encode() + b"\n" + body).hexdigest()
