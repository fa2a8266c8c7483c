"""Handing back the items of someone who can no longer review."""

from django.db import transaction
from django.db.models import Q

from reviews.core.event_types import EventType
from reviews.engine import events
from reviews.models import OPEN, Item, Membership, User

from .moves import lock, update


@transaction.atomic
def release_all(member: Membership, *, actor: User) -> int:
    """Drop this person's claims and assignments in their team, and return the number of items freed."""
    user = member.user
    theirs = Q(assignee=user) | Q(claimed_by=user) | Q(returns_to=user)
    items = Item.objects.filter(theirs, team=member.team, state__in=OPEN)
    # Locking in order of id keeps two releases from deadlocking.
    ids = list(items.order_by("id").values_list("id", flat=True))
    for item_id in ids:
        item = lock(item_id)
        if item.claimed_by_id == user.pk:
            update(item, claimed_by=None, claimed_until=None)
        if item.returns_to_id == user.pk:
            update(item, returns_to=None)
        if item.assignee_id == user.pk:
            update(item, assignee=None)
            events.record(EventType.ITEM_ASSIGNED, item, actor=actor, to=None)
    return len(ids)
