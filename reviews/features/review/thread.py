"""The items that came before one in its conversation."""

from typing import NamedTuple

from reviews.core.event_types import EventType
from reviews.models import Item, Membership, State, WebhookDelivery
from reviews.models.review import UnsentEdit

from .unsent import comments_as_text, fits

SHOWN = 10


class Earlier(NamedTuple):
    item: Item
    inputs: dict[str, object]
    """Those in which it differs from the item on the screen."""
    approved: str
    typed: str
    """What this person had typed on it, and did not send."""
    is_undelivered: bool


def earlier_items(member: Membership, item: Item) -> list[Earlier]:
    """Newest first."""
    if not item.thread:
        return []
    found = list(
        Item.objects.in_thread(item.pipeline_id, item.thread).filter(pk__lt=item.pk).select_related("shown")[:SHOWN]
    )
    edits = {each.item_id: each for each in UnsentEdit.objects.filter(item__in=found, user=member.user_id)}
    unsent = WebhookDelivery.objects.filter(event__item__in=found, event__type=EventType.ITEM_APPROVED)
    undelivered = set(unsent.exclude(state=WebhookDelivery.State.DELIVERED).values_list("event__item", flat=True))
    return [
        Earlier(
            each,
            {name: value for name, value in each.inputs.items() if value != item.inputs.get(name)},
            each.shown.content.labelled_text if each.shown and each.state == State.APPROVED else "",
            _typed(each, edits[each.pk]) if each.pk in edits else "",
            each.pk in undelivered,
        )
        for each in found
    ]


def _typed(item: Item, edit: UnsentEdit) -> str:
    text = edit.text
    if item.shown and fits(edit, item.shown.content):
        text = item.shown.content.edited(text).labelled_text
    return "\n\n".join(filter(None, [text, comments_as_text(edit)]))
