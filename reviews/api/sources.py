from datetime import timedelta
from typing import Annotated

from django.db.models import Q
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.utils import timezone
from ninja import Path, Router, Status

from agents.words import storable
from reviews.core.errors import NotFound, Refused
from reviews.engine.workflow.eligibility import require
from reviews.features.sources import mapping, receiving
from reviews.features.sources.proof import is_proven
from reviews.models import Membership, Role, Source, SourceRequest

from .auth import KeyAuth
from .schemas import ItemOut

router = Router(tags=["Sources"])

ANY_JSON = {"requestBody": {"required": True, "content": {"application/json": {"schema": {}}}}}

SourceSlug = Annotated[str, Path(description="The source's slug.")]


class TooLarge(Refused):
    status, code = 413, "too_large"


class Unproven(Refused):
    status, code = 401, "unauthorized"


@router.post("/sources/{slug}", response={200: ItemOut, 202: ItemOut, 204: None}, auth=None, openapi_extra=ANY_JSON)
def send_to_source(request: HttpRequest, slug: SourceSlug) -> Status[ItemOut | None] | HttpResponse:
    """Any JSON, with a submitter's key or the source's own signature or token.

    202 makes an item, and 200 returns the one that the same content made before. 204 means that the source's
    condition is false, or that the message is Redraft's own reply.
    """
    length = request.headers.get("content-length", "")
    if (length.isdecimal() and int(length) > mapping.MOST_BYTES) or len(request.body) > mapping.MOST_BYTES:
        raise TooLarge(f"A request to a source may have {mapping.MOST_BYTES:,} bytes.")
    source, member = _identify(request, storable(slug))
    payload = mapping.read(request.body)
    if source.spec.auth == "slack" and isinstance(payload, dict) and payload.get("type") == "url_verification":
        return JsonResponse({"challenge": payload.get("challenge")})
    handled = receiving.receive(source, payload, member)
    if handled.item is None or handled.outcome == SourceRequest.Outcome.ECHO:
        return Status(204, None)
    return Status(202 if handled.outcome == SourceRequest.Outcome.CREATED else 200, ItemOut.of(handled.item))


def _identify(request: HttpRequest, slug: str) -> tuple[Source, Membership | None]:
    """Teams may have the same slug. The key or the proof says whose source is meant."""
    named = Source.objects.filter(slug=slug).select_related("pipeline__current")
    if member := KeyAuth()(request):
        require(member, Role.SUBMITTER)
        if source := named.filter(team=member.team_id).first():
            return source, member
        raise NotFound("There is no such source.", field="slug")
    if source := next((each for each in named if is_proven(each, request)), None):
        return source, None
    now = timezone.now()
    named.filter(Q(unproven_at=None) | Q(unproven_at__lt=now - timedelta(minutes=1))).update(unproven_at=now)
    raise Unproven("Send a submitter's API key, or this source's own signature or token.")
