"""A team's events in an order that a reader can follow without missing one.

Ids will not do: a transaction that took a lower id can commit after one that took a higher. So readers number the
events that have been committed, one reader at a time, and an event that commits late gets a late position.
"""

import re
import secrets

from django.db import transaction
from django.db.models import F, QuerySet

from reviews.core.errors import Invalid
from reviews.models import Event, Team
from reviews.models.events import Feed, FeedBatch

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
                FeedBatch.objects.create(team=team, head=feed.head, mark=secrets.token_hex(6))
        if len(ids) < BATCH:
            return True
    return False


def head(team: Team) -> int:
    """No event will ever be given this position or a lower one. Positions have gaps."""
    return Feed.objects.filter(team=team).values_list("head", flat=True).first() or 0


def between(team: Team, after: int, until: int) -> QuerySet[Event]:
    return team.events.filter(position__gt=after, position__lte=until).order_by("position")


def cursor_at(team: Team, position: int) -> str:
    """What a reader outside the database keeps in place of a position."""
    mark = _mark(team, position)
    return f"{position}-{mark}" if mark else str(position)


def position_of(team: Team, cursor: str) -> int:
    parts = re.fullmatch("([0-9]{1,18})(?:-([0-9a-f]{12}))?", cursor)
    if parts is None:
        raise Invalid("Pass the `next` of the page before, or `now`.", field="cursor")
    position, mark = int(parts[1]), parts[2] or ""
    if mark != _mark(team, position):
        raise Invalid(
            "This cursor is not from this team's feed, or is newer than the backup that was restored. "
            "Read the feed again with no cursor, and skip each event whose `id` you have handled.",
            field="cursor",
        )
    return position


def _mark(team: Team, position: int) -> str | None:
    """None for a position that has not been given."""
    if position == 0:
        return ""
    batches = FeedBatch.objects.filter(team=team, head__gte=position).order_by("head")
    return batches.values_list("mark", flat=True).first()
