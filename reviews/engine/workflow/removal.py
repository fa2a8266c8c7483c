"""Deleting items, with every row that points at them."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager

from django.db import transaction

from reviews.models import CLOSED, Item

from .moves import lock


@contextmanager
def removing(item: Item) -> Iterator[Item]:
    """The item as it is now, locked, and deleted when the block ends. It may be in any state."""
    with transaction.atomic():
        locked = lock(item.pk)
        yield locked
        locked.delete()


@transaction.atomic
def remove_closed(item_ids: Collection[int]) -> None:
    """They are locked first, since a redo can open a cancelled item again."""
    closed = Item.objects.filter(pk__in=item_ids, state__in=CLOSED).order_by("pk").select_for_update()
    Item.objects.filter(pk__in=list(closed.values_list("pk", flat=True))).delete()
