"""What pages say about routers."""

from typing import Any

from django import template

from reviews.models import Item
from reviews.models.routers import Reaction

register = template.Library()

SHOWN_EVENTS = 3


@register.simple_tag
def routing_of(item: Item) -> dict[str, Any] | None:
    """The router's part in an item, or None when it had none."""
    reaction = Reaction.objects.select_related("router").filter(item=item).first()
    if reaction is None:
        return None
    attached = reaction.burst_events if reaction.by_window else reaction.events
    events = list(attached.select_related("correction").order_by("number")[:SHOWN_EVENTS])
    return {
        "reaction": reaction,
        "events": events,
        "corrections": reaction.corrections.select_related("event", "author"),
    }


@register.filter
def share(part: float | None, whole: float = 1) -> str:
    """A percentage that reads as none or all only when it is."""
    if part is None or not whole:
        return "–"
    percent = 100 * part / whole
    if 0 < percent < 0.1 or 99.9 < percent < 100:
        return "under 0.1%" if percent < 1 else "over 99.9%"
    return f"{percent:.1f}".removesuffix(".0") + "%"


@register.filter
def milliseconds(count: int) -> str:
    return f"{count:,}\xa0ms" if count < 10_000 else f"{count / 1000:,.0f}\xa0s"
