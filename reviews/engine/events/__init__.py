import logging
from typing import Any

from django.db import transaction

from reviews.core.event_types import WEBHOOK_EVENTS, EventType
from reviews.models import Event, Item, Team, User
from reviews.models.base import derived_public_id
from reviews.models.routers import Reaction

from . import webhooks

logger = logging.getLogger("reviews.events")  # Operators filter their logs by this name.


def record(type: EventType, item: Item, *, actor: User | None = None, **data: Any) -> Event:
    """Add to an item's timeline, and store its webhooks, in the caller's transaction."""
    event = Event(team_id=item.team_id, item=item, type=type, actor=actor, data=data)
    if type == EventType.ITEM_APPROVED:
        # After a restore the same text may be approved again, and whoever has acted on it must know it by its id.
        event.public_id = derived_public_id(item.public_id, webhooks.approved_content(item, data["revision"]))
    event.save(force_insert=True)
    if type in WEBHOOK_EVENTS:
        webhooks.announce(event)
    transaction.on_commit(lambda: logger.info(type, extra={"item": item.public_id}))
    return event


def alert(team: Team, reaction: Reaction, **data: Any) -> Event:
    """Store a router's alert and its webhooks, in the caller's transaction."""
    event = Event.objects.create(team=team, reaction=reaction, type=EventType.ROUTER_ALERT, data=data)
    webhooks.announce(event)
    transaction.on_commit(lambda: logger.info(event.type))
    return event


def audit(type: EventType, team: Team, *, actor: User | None = None, **data: Any) -> Event:
    """Note a change of configuration or access, or an operational fault. `data` holds no secret and no item's text."""
    transaction.on_commit(lambda: logger.info(type))
    return Event.objects.create(team=team, type=type, actor=actor, data=data)
