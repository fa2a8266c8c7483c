"""One person's review queue: which of the items that wait for them comes next."""

from datetime import datetime, timedelta
from functools import cached_property
from typing import Any, NamedTuple

from django.core.cache import caches
from django.db import transaction
from django.db.models import Count, F, Min, Q, QuerySet
from django.db.models.lookups import IsNull
from django.utils import timezone

from reviews.engine.providers.budgets import start_of_today
from reviews.models import OPEN, WORKING, Decision, Item, Membership, Pipeline, State
from reviews.models.review import ItemVisit

from . import claims, eligibility, notes
from .moves import lock_for
from .pipeline_cache import PipelineCache
from .releasing import unassign

REDRAFT_RESERVED_FOR = timedelta(minutes=5)
"""How long a redraft waits for the person who rejected it before others get it."""
SKIPPED_FOR = timedelta(hours=1)

LONG_QUEUE = 1000
RECOUNT_SECONDS = 5
"""Counting reads the whole queue, so a long one is counted only this often."""

MOST_URGENT_FIRST: tuple[Any, ...] = ("-priority", IsNull(F("due_at"), True), "due_at", "id")
"""The index `item_review_queue` has the same order, so the next item is found without sorting."""


class Totals(NamedTuple):
    waiting: int
    oldest_queued_at: datetime | None


class Summary(NamedTuple):
    waiting: int
    oldest: timedelta | None
    done_today: int
    unread_notes: int


class Queue:
    """Make one for each request. With `pipeline`, it keeps to that pipeline's items."""

    def __init__(
        self, member: Membership, pipeline: Pipeline | None = None, *, pipelines: PipelineCache | None = None
    ) -> None:
        self.member = member
        self.pipeline = pipeline
        self.pipelines = pipelines or PipelineCache(member.team)

    def waiting(self) -> QuerySet[Item]:
        """All that waits for them, including what others hold and what they have skipped."""
        items = eligibility.waiting_for(self.member, self.pipelines)
        return items.filter(pipeline=self.pipeline) if self.pipeline else items

    def available(self) -> QuerySet[Item]:
        """What they can be offered now."""
        user = self.member.user_id
        reservation_ended = Q(queued_at__lte=timezone.now() - REDRAFT_RESERVED_FOR)
        not_reserved = Q(returns_to=None) | Q(returns_to=user) | Q(assignee=user) | reservation_ended
        return self.waiting().filter(claims.claimable_by(self.member), not_reserved, ~self._skipped())

    def claim_next(self) -> Item | None:
        """The item they already hold, else a redraft of theirs, else the most urgent."""
        available = self.available().select_related("shown").order_by(*MOST_URGENT_FIRST)
        preferred = [available.filter(condition) for condition in self._preferences()]
        for candidates in (*preferred, available):
            # A claim fails when someone else was quicker, and the query then finds the next item.
            while item := candidates.first():
                if claims.take(self.member, item):
                    return self.pipelines.attach_to(item)
        return None

    def summary(self) -> Summary:
        now, midnight = timezone.now(), start_of_today()
        decided_today = Decision.objects.standing().filter(reviewer=self.member.user_id, created_at__gte=midnight)
        totals = self._recent_totals()
        oldest = now - totals.oldest_queued_at if totals.oldest_queued_at else None
        return Summary(totals.waiting, oldest, decided_today.count(), notes.unread(self.member).count())

    def why_empty(self) -> dict[str, int]:
        """How many open items are not offered to this person, by cause."""
        items = self.pipeline.items if self.pipeline else self.member.team.items
        counts = items.filter(state__in=OPEN).aggregate(
            drafting=Count("pk", filter=Q(state__in=WORKING)),
            stalled=Count("pk", filter=Q(state__in=WORKING) & ~Q(detail="")),
            failed=Count("pk", filter=Q(state=State.FAILED)),
            awaiting=Count("pk", filter=Q(state=State.AWAITING_REVISION)),
            in_review=Count("pk", filter=eligibility.AWAITS_DECISION),
        )
        waiting = self._totals.waiting
        skipped = self.waiting().filter(self._skipped()).count() if waiting else 0
        unfiltered = Queue(self.member, pipelines=self.pipelines)
        return counts | {
            "skipped": skipped,
            "held": waiting - skipped,
            "for_others": counts["in_review"] - waiting,
            "filtered": unfiltered.available().count() if self.pipeline else 0,
        }

    def _preferences(self) -> list[Q]:
        """Conditions for the items that go before more urgent ones: the one they hold, then their redrafts."""
        user = self.member.user_id
        # Usually there is neither. Two small indexes tell that, whereas each preference would read the whole queue.
        if not Item.objects.filter(Q(claimed_by=user) | Q(returns_to=user), state=State.IN_REVIEW).exists():
            return []
        return [Q(claimed_by=user, claimed_until__gt=timezone.now()), Q(returns_to=user)]

    def _skipped(self) -> Q:
        skips = ItemVisit.objects.filter(user=self.member.user_id, skipped_at__gt=timezone.now() - SKIPPED_FOR)
        return Q(pk__in=skips.values("item"))

    @cached_property
    def _totals(self) -> Totals:
        return Totals(**self.waiting().aggregate(waiting=Count("pk"), oldest_queued_at=Min("queued_at")))

    def _recent_totals(self) -> Totals:
        cache = caches["process"]
        key = f"queue-totals:{self.member.public_id}:{self.pipeline.pk if self.pipeline else 'all'}"
        totals = cache.get(key)
        if totals is None:
            totals = self._totals
            if totals.waiting >= LONG_QUEUE:
                cache.set(key, totals, RECOUNT_SECONDS)
        return totals


@transaction.atomic
def skip(member: Membership, item: Item) -> None:
    """Keep an item out of this person's queue for a while, and offer it to the others at once."""
    item = lock_for(member, item)
    if item.is_open and item.assignee_id == member.user_id:
        unassign(item, actor=member.user)
    claims.release_redraft(member, item)
    claims.release(member, item)
    ItemVisit.objects.update_or_create(item=item, user=member.user, defaults={"skipped_at": timezone.now()})


def bring_back_skipped(member: Membership) -> None:
    ItemVisit.objects.filter(user=member.user_id, skipped_at__isnull=False).update(skipped_at=None)
