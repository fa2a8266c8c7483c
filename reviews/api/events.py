from typing import Any

from django.http import HttpResponse
from ninja import Query, Router
from pydantic import BaseModel, Field

from reviews.core.errors import Invalid
from reviews.core.event_types import WEBHOOK_EVENTS, EventType
from reviews.engine.events import feed
from reviews.engine.events.webhooks import payload
from reviews.models import Team

from .auth import ApiRequest
from .waiting import LONGEST, wait_until

router = Router(tags=["Events"])

TYPES = (EventType.ITEM_SUBMITTED, *WEBHOOK_EVENTS)
CURSOR = "The `next` of the page before. Left out, the feed starts at its beginning; `now` starts at its end."


class EventOut(BaseModel):
    id: str = Field(description="Unique among events.")
    type: str = Field(description="Such as `item.approved`.")
    timestamp: str = Field(description="When it happened, in ISO 8601.")
    data: dict[str, Any] = Field(description="The same as in the webhook of this type.")


class EventPage(BaseModel):
    results: list[EventOut] = Field(description="Oldest first.")
    next: str = Field(description="Store it once the results are handled, and pass it as `cursor`. Never null.")
    more: bool = Field(description="False when the reader has caught up.")


@router.get("/events", response=EventPage)
def list_events(
    request: ApiRequest,
    response: HttpResponse,
    cursor: str = Query("", description=CURSOR),
    type: str = Query("", description="Only these types, separated by commas."),
    limit: int = Query(50, ge=1, le=200, description="The most results on a page."),
    wait: int = Query(0, ge=0, le=LONGEST, description="Seconds to wait for an event."),
) -> EventPage:
    """What has happened, oldest first. A reader that follows `next` gets every event once."""
    team, types = request.auth.team, [name.strip() for name in type.split(",")] if type else TYPES
    if not set(types) <= set(TYPES):
        raise Invalid(f"Choose from: {', '.join(TYPES)}.", field="type")
    page = _page(team, _position(team, cursor), types, limit)

    def has_news() -> bool:
        nonlocal page
        if not (page.results or page.more):
            page = _page(team, _position(team, page.next), types, limit)
        return bool(page.results or page.more)

    wait_until(has_news, wait, request, response)
    return page


def _position(team: Team, cursor: str) -> int:
    if cursor == "now":
        while not feed.catch_up(team):
            pass
        return feed.head(team)
    return feed.position_of(team, cursor) if cursor else 0


def _page(team: Team, after: int, types: list[str] | tuple[str, ...], limit: int) -> EventPage:
    caught_up, head = feed.catch_up(team), feed.head(team)
    events = feed.between(team, after, head).filter(type__in=types).select_related("item__pipeline", "item__shown")
    found = list(events[: limit + 1]) if head > after else []
    full = len(found) > limit
    reached = found[limit - 1].position if full else head
    return EventPage(
        results=[EventOut(id=event.public_id, **payload(event)) for event in found[:limit]],
        next=feed.cursor_at(team, reached or 0),
        more=full or not caught_up,
    )
