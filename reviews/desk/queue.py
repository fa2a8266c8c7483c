"""One person's view of the review queue."""

from dataclasses import dataclass
from datetime import timedelta
from functools import cached_property
from typing import Any

from django.db import transaction
from django.db.models import Count, Exists, F, Min, OuterRef, Q, QuerySet
from django.db.models.lookups import IsNull
from django.utils import timezone

from ..models import WORKING, Action, Decision, Item, Membership, Pipeline, State
from ..models.desk import Look
from . import claims
from .shelf import Shelf

FIRST_REFUSAL = timedelta(minutes=5)
"""How long a redraft waits for the person who rejected it before others get it."""
SKIP = timedelta(hours=1)

# The index `item_review_queue` has this order, and every column that `mine` reads.
URGENCY: tuple[Any, ...] = ("-priority", IsNull(F("due_at"), True), "due_at", "id")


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

    def claim_next(self) -> Item | None:
        """The item they already hold, else a redraft of theirs, else the most urgent."""
        me, in_order = self.member.user_id, self.available.order_by(*URGENCY)
        choices = [in_order]
        if self._totals["personal"]:
            choices[:0] = [
                in_order.filter(claimed_by=me, claimed_until__gt=timezone.now()),
                in_order.filter(returns_to=me),
            ]
        for choice in choices:
            while item := choice.first():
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
        now, totals = timezone.now(), self._totals
        midnight = timezone.localtime(now).replace(hour=0, minute=0, second=0, microsecond=0)
        today = Decision.objects.filter(reviewer=self.member.user_id, created_at__gte=midnight, undo=None)
        return Summary(totals["waiting"], totals["since"] and now - totals["since"], today.count())

    def why_empty(self) -> dict[str, int]:
        """How many open items are out of this person's reach, by cause."""
        counts = self._among(state__in=[*WORKING, State.FAILED, State.AWAITING_REVISION, State.IN_REVIEW]).aggregate(
            drafting=Count("pk", filter=Q(state__in=WORKING)),
            stalled=Count("pk", filter=Q(state__in=WORKING) & ~Q(detail="")),
            failed=Count("pk", filter=Q(state=State.FAILED)),
            awaiting=Count("pk", filter=Q(state=State.AWAITING_REVISION)),
            in_review=Count("pk", filter=Q(state=State.IN_REVIEW, pending=None)),
        )
        mine, skipped = self._totals["waiting"], self.mine.filter(pk__in=self._skipped).count()
        return counts | {
            "skipped": skipped,
            "held": mine - skipped,
            "for_others": counts["in_review"] - mine,
            "filtered": Queue(self.member).available.count() if self.pipeline else 0,
        }

    @cached_property
    def mine(self) -> QuerySet[Item]:
        """What waits for a decision that this person may make: `workflow.review_refusal` as a query."""
        member, me = self.member, self.member.user_id
        specs = {pk: pipeline.version.spec for pk, pipeline in self.shelf.pipelines.items()}
        unassigned = Q(assignee=None) if member.is_admin else Q(assignee=None, escalated=False)
        found = self._among(unassigned | Q(assignee=me), state=State.IN_REVIEW, pending=None)
        email = member.user.email.lower()
        if barred := [pk for pk, spec in specs.items() if spec.reviewers and email not in spec.reviewers]:
            found = found.exclude(Q(pipeline__in=barred) & (Q(escalated=False) if member.is_admin else Q()))
        if not_own := [pk for pk, spec in specs.items() if not spec.self_review]:
            found = found.exclude(pipeline__in=not_own, submitter=me)
        if several := [pk for pk, version in self.shelf.versions.items() if version.config["approvals"] > 1]:
            found = found.exclude(Q(version__in=several) & Q(self._approved_by_me()))
        return found

    @property
    def available(self) -> QuerySet[Item]:
        me, lapsed = self.member.user_id, timezone.now() - FIRST_REFUSAL
        unreserved = Q(returns_to=None) | Q(returns_to=me) | Q(assignee=me) | Q(queued_at__lte=lapsed)
        return self.mine.filter(claims.free_for(self.member), unreserved, ~Q(pk__in=self._skipped))

    @cached_property
    def _totals(self) -> dict[str, Any]:
        personal = Q(claimed_by=self.member.user_id) | Q(returns_to=self.member.user_id)
        return self.mine.aggregate(waiting=Count("*"), since=Min("queued_at"), personal=Count("pk", filter=personal))

    @property
    def _skipped(self) -> QuerySet[Look, Any]:
        return Look.objects.filter(user=self.member.user_id, skipped_at__gt=timezone.now() - SKIP).values("item")

    def _among(self, *conditions: Q, **values: Any) -> QuerySet[Item]:
        scope = {"pipeline": self.pipeline} if self.pipeline else {}
        return Item.objects.filter(*conditions, team=self.member.team_id, **scope, **values)

    def _approved_by_me(self) -> Exists:
        standing = Decision.objects.standing()
        overruled = standing.filter(result=OuterRef("result"), pk__gt=OuterRef("pk")).exclude(action=Action.APPROVE)
        approvals = standing.filter(item=OuterRef("pk"), result=OuterRef("shown"), action=Action.APPROVE)
        return Exists(approvals.filter(~Exists(overruled), reviewer=self.member.user_id))
