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


def remove_closed(item_ids: Collection[int]) -> None:
    """A closed item has no further transition, so it needs no lock."""
    Item.objects.filter(pk__in=item_ids, state__in=CLOSED).delete()
