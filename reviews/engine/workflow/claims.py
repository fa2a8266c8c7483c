"""A claim keeps an item out of other people's queues. It never stops anyone from deciding."""

from datetime import datetime, timedelta

from django.db.models import Q
from django.utils import timezone

from reviews.models import Item, Membership, State, User

from .eligibility import AWAITS_DECISION

LIFETIME = timedelta(seconds=90)
"""An open page renews its claim. Browsers slow a background tab's timers to once a minute, so this is longer."""


def claimable_by(member: Membership) -> Q:
    """Nobody else has a claim that is still running."""
    return Q(claimed_until=None) | Q(claimed_until__lte=timezone.now()) | Q(claimed_by=member.user_id)


def take(member: Membership, item: Item) -> bool:
    """Claim an item or renew the claim. False when another person holds it, or it awaits no decision."""
    until = timezone.now() + LIFETIME
    # The check and the write are one statement, so of two people who race only one gets the item.
    row = Item.objects.filter(AWAITS_DECISION, claimable_by(member), pk=item.pk)
    if not row.update(claimed_by=member.user_id, claimed_until=until):
        return False
    item.claimed_by = member.user
    item.claimed_until = until
    return True


def release(member: Membership, item: Item, *, until: datetime | None = None) -> None:
    """With `until`, only that very claim ends: a page that closes must not release what its reload has renewed."""
    held = Item.objects.filter(pk=item.pk, claimed_by=member.user_id)
    if until:
        held = held.filter(claimed_until=until)
    held.update(claimed_by=None, claimed_until=None)


def release_redraft(member: Membership, item: Item) -> None:
    """Offer everyone a redraft that was waiting for this person, who rejected the draft before it."""
    Item.objects.filter(pk=item.pk, returns_to=member.user_id, state=State.IN_REVIEW).update(returns_to=None)


def holder(item: Item) -> User | None:
    is_running = item.claimed_until is not None and item.claimed_until > timezone.now()
    return item.claimed_by if is_running else None
