"""What an endpoint's form would send for a real item. Nothing is sent."""

import json
from contextlib import suppress
from typing import Any

from agents.faults import LastingFault
from reviews.core.connection_specs import WebhookSpec
from reviews.core.errors import Invalid
from reviews.core.event_types import EventType
from reviews.engine.config.parsing import parse
from reviews.engine.events import webhooks
from reviews.engine.workflow.approving import facts_of
from reviews.engine.workflow.stages import SignOff
from reviews.models import Event, Item

from . import shaping
from .forms import EndpointForm

SHOWN_BODY = 20_000


def preview(form: EndpointForm) -> dict[str, Any]:
    """For the newest item with a draft, as if a person had approved that."""
    items = form.team.items.filter(kind=Item.Kind.DRAFT).exclude(shown=None).order_by("-id")
    slug = form["pipeline"].value()
    item = (items.filter(pipeline__slug=slug) if slug and slug.isprintable() else items).first()
    if item is None or item.shown is None:
        return {}
    facts = facts_of(item, item.shown, SignOff.of(item)) | {"automatic": False}
    event = webhooks.body_of(Event(type=EventType.ITEM_APPROVED, item=item, data=facts))
    found = {"item": item, "variables": sorted(json.loads(event)["data"])}
    try:
        spec = parse(WebhookSpec.model_validate, {"url": form["url"].value() or "", **form.shape.data()})
        request = shaping.request_for(spec.url, spec, event)
    except (Invalid, LastingFault) as problem:
        return found | {"problem": problem.message if isinstance(problem, Invalid) else str(problem)}
    return found | {"request": request, "body": readable(request.body)}


def readable(body: str) -> str:
    with suppress(ValueError):
        body = json.dumps(json.loads(body), indent=2, ensure_ascii=False)
    return body if len(body) <= SHOWN_BODY else f"{body[:SHOWN_BODY]}…"
