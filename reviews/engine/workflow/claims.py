"""A claim keeps an item out of other people's queues. It never stops anyone from deciding."""

from datetime import datetime, timedelta
from typing import Any

from django.db.models import Q, QuerySet
from django.utils import timezone

from reviews.models import Item, Membership, State, User, compiled

LIFETIME = timedelta(seconds=90)
"""Longer than the minute to which browsers slow the timers of a tab in the background."""


def take(member: Membership, item: Item) -> bool:
    """Claim an item or renew the claim. False when it is another's or not in review."""
    until = timezone.now() + LIFETIME
    if taken := bool(_take(item.pk, member.user_id, timezone.now(), until)):
        item.claimed_by, item.claimed_until = member.user, until
    return taken


def release(member: Membership, item: Item, *, until: datetime | None = None) -> None:
    """With `until`, only that very claim ends: a page that closes must not release what its reload has renewed."""
    held = Item.objects.filter(pk=item.pk, claimed_by=member.user_id)
    (held.filter(claimed_until=until) if until else held).update(claimed_by=None, claimed_until=None)


def holder(item: Item) -> User | None:
    return item.claimed_by if item.claimed_until and item.claimed_until > timezone.now() else None


@compiled.update
def _take(item: int, user: int, now: datetime, until: datetime) -> tuple[QuerySet[Item], dict[str, Any]]:
    free = Q(claimed_until=None) | Q(claimed_until__lte=now) | Q(claimed_by=user)
    row = Item.objects.filter(free, pk=item, state=State.IN_REVIEW, pending=None)
    return row, {"claimed_by": user, "claimed_until": until}
