"""A team's events in an order that a reader can follow without missing one.

Ids will not do: a transaction that took a lower id can commit after one that took a higher. So readers number the
events that have been committed, one reader at a time, and an event that commits late gets a late position.
"""

from django.db import transaction
from django.db.models import F, QuerySet

from reviews.models import Event, Team
from reviews.models.events import Feed

BATCH = 5000


def catch_up(team: Team, *, batches: int = 1) -> bool:
    """Give positions to up to `batches` batches of new events. Returns whether every event now has one."""
    unnumbered = team.events.filter(position=None)
    for _ in range(batches):
        if not unnumbered.exists():
            return True
        with transaction.atomic():
            feed, _created = Feed.objects.select_for_update().get_or_create(team=team)
            if ids := list(unnumbered.order_by("position", "id").values_list("pk", flat=True)[:BATCH]):
                shift = feed.head + 1 - ids[0]
                unnumbered.filter(pk__range=(ids[0], ids[-1])).update(position=F("id") + shift)
                feed.head = ids[-1] + shift
                feed.save(update_fields=["head"])
        if len(ids) < BATCH:
            return True
    return False


def head(team: Team) -> int:
    """No event will ever be given this position or a lower one. Positions have gaps."""
    return Feed.objects.filter(team=team).values_list("head", flat=True).first() or 0


def between(team: Team, after: int, until: int) -> QuerySet[Event]:
    return team.events.filter(position__gt=after, position__lte=until).order_by("position")
