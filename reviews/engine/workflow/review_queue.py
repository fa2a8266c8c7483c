"""One person's view of the review queue."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cached_property
from typing import Any

from django.db import transaction
from django.db.models import Count, Q, QuerySet
from django.utils import timezone

from reviews.models import OPEN, WORKING, Decision, Item, Membership, Pipeline, State, compiled
from reviews.models.desk import Look

from . import claims
from .pipeline_cache import Shelf
from .reach import SKIP, Reach, Tier


@dataclass
class Summary:
    waiting: int
    oldest: timedelta | None
    done_today: int


@dataclass
class Queue:
    member: Membership
    pipeline: Pipeline | None = None

    @cached_property
    def shelf(self) -> Shelf:
        return Shelf(self.member)

    @cached_property
    def reach(self) -> Reach:
        return Reach.of(self.member, self.shelf, self.pipeline)

    @property
    def mine(self) -> QuerySet[Item]:
        return self.reach.waiting()

    @property
    def available(self) -> QuerySet[Item]:
        return self.reach.available()

    def claim_next(self) -> Item | None:
        """The item they already hold, else a redraft of theirs, else the most urgent."""
        tiers: list[Tier] = ["held", "redrafts", "any"] if self.reach.has_own() else ["any"]
        for tier in tiers:
            while item := self.reach.most_urgent(tier):
                if claims.take(self.member, item):
                    return self.shelf.complete(item)
        return None

    @transaction.atomic
    def skip(self, item: Item) -> None:
        """Skipping a redraft of one's own offers it to the others at once."""
        Item.objects.filter(pk=item.pk, returns_to=self.member.user_id, state=State.IN_REVIEW).update(returns_to=None)
        claims.release(self.member, item)
        Look.objects.update_or_create(item=item, user=self.member.user, defaults={"skipped_at": timezone.now()})

    def bring_back_skipped(self) -> None:
        Look.objects.filter(user=self.member.user_id, skipped_at__isnull=False).update(skipped_at=None)

    def summary(self) -> Summary:
        now, totals = timezone.now(), self.reach.totals()
        midnight = timezone.localtime(now).replace(hour=0, minute=0, second=0, microsecond=0)
        _, today = _decided_since(self.member.user_id, midnight) or (None, 0)
        return Summary(totals.waiting, now - totals.since if totals.since else None, today)

    def why_empty(self) -> dict[str, int]:
        """How many open items are out of this person's reach, by cause."""
        items = self.pipeline.items if self.pipeline else self.member.team.items
        counts = items.filter(state__in=OPEN).aggregate(
            drafting=Count("pk", filter=Q(state__in=WORKING)),
            stalled=Count("pk", filter=Q(state__in=WORKING) & ~Q(detail="")),
            failed=Count("pk", filter=Q(state=State.FAILED)),
            awaiting=Count("pk", filter=Q(state=State.AWAITING_REVISION)),
            in_review=Count("pk", filter=Q(state=State.IN_REVIEW, pending=None)),
        )
        skips = Look.objects.filter(user=self.member.user_id, skipped_at__gt=timezone.now() - SKIP)
        mine, skipped = self.mine.count(), self.mine.filter(pk__in=skips.values("item")).count()
        return counts | {
            "skipped": skipped,
            "held": mine - skipped,
            "for_others": counts["in_review"] - mine,
            "filtered": self.reach._replace(pipeline=None).available().count() if self.pipeline else 0,
        }


@compiled.first
def _decided_since(reviewer: int, since: datetime) -> QuerySet[Decision, Any]:
    decisions = Decision.objects.standing().filter(reviewer=reviewer, created_at__gte=since)
    return decisions.order_by().values_list("reviewer").annotate(Count("id"))
