"""Which items one person may be offered, as queries."""

import time
from datetime import datetime, timedelta
from functools import lru_cache
from typing import Any, Literal, NamedTuple, Self

from django.db.models import Count, Exists, F, Min, OuterRef, Q, QuerySet
from django.db.models.lookups import IsNull
from django.utils import timezone

from reviews.models import Action, Decision, Item, Membership, Pipeline, State, compiled
from reviews.models.desk import Look

from .pipeline_cache import Shelf

FIRST_REFUSAL = timedelta(minutes=5)
"""How long a redraft waits for the person who rejected it before others get it."""
SKIP = timedelta(hours=1)
LONG_QUEUE, RECOUNT_SECONDS = 1000, 5

# The order of the index `item_review_queue`.
URGENCY: tuple[Any, ...] = ("-priority", IsNull(F("due_at"), True), "due_at", "id")

Tier = Literal["held", "redrafts", "any"]


class Reach(NamedTuple):
    """All that decides what a person may review."""

    team: int
    user: int
    is_admin: bool
    pipeline: int | None
    barred: tuple[int, ...]
    """Pipelines that name other reviewers."""
    not_own: tuple[int, ...]
    """Pipelines that forbid self-review."""
    several: tuple[int, ...]
    """Pipeline versions that need several approvals."""

    @classmethod
    def of(cls, member: Membership, shelf: Shelf, pipeline: Pipeline | None) -> Self:
        specs, email = {pk: each.version.spec for pk, each in shelf.pipelines.items()}, member.user.email.lower()
        return cls(
            team=member.team_id,
            user=member.user_id,
            is_admin=member.is_admin,
            pipeline=pipeline.pk if pipeline else None,
            barred=tuple(pk for pk, spec in specs.items() if spec.reviewers and email not in spec.reviewers),
            not_own=tuple(pk for pk, spec in specs.items() if not spec.self_review),
            several=tuple(pk for pk, version in shelf.versions.items() if version.config["approvals"] > 1),
        )

    def waiting(self) -> QuerySet[Item]:
        """What waits for a decision that they may make: `workflow.review_refusal` as a query."""
        return _waiting(self).all()

    def available(self) -> QuerySet[Item]:
        """Those of them that nobody else holds and that they have not skipped."""
        return _available(*_moments(), reach=self)

    def most_urgent(self, tier: Tier) -> Item | None:
        return _most_urgent(*_moments(), reach=self, tier=tier)

    def has_own(self) -> bool:
        """Whether they may hold an item or have a redraft waiting, which is quicker to ask than which one it is."""
        return _own(self.user) is not None

    def totals(self) -> "Totals":
        """Counting reads the whole queue, so a long one is counted only every few seconds."""
        recent = _recent_totals(self, int(time.monotonic() // RECOUNT_SECONDS))
        if not recent or recent[0].waiting < LONG_QUEUE:
            recent[:] = [Totals(*(_totals(reach=self) or (0, None))[-2:])]
        return recent[0]


class Totals(NamedTuple):
    waiting: int
    since: datetime | None


@lru_cache(maxsize=512)
def _waiting(reach: Reach) -> QuerySet[Item]:
    unassigned = Q(assignee=None) if reach.is_admin else Q(assignee=None, escalated=False)
    found = Item.objects.filter(unassigned | Q(assignee=reach.user), team=reach.team)
    found = found.filter(state=State.IN_REVIEW, pending=None)
    if reach.pipeline:
        found = found.filter(pipeline=reach.pipeline)
    if reach.barred:
        found = found.exclude(Q(pipeline__in=reach.barred) & (Q(escalated=False) if reach.is_admin else Q()))
    if reach.not_own:
        found = found.exclude(pipeline__in=reach.not_own, submitter=reach.user)
    if reach.several:
        standing = Decision.objects.standing()
        overruled = standing.filter(result=OuterRef("result"), pk__gt=OuterRef("pk")).exclude(action=Action.APPROVE)
        approvals = standing.filter(item=OuterRef("pk"), result=OuterRef("shown"), action=Action.APPROVE)
        approved = Exists(approvals.filter(~Exists(overruled), reviewer=reach.user))
        found = found.exclude(Q(version__in=reach.several) & Q(approved))
    return found


def _moments() -> tuple[datetime, datetime, datetime]:
    now = timezone.now()
    return now, now - FIRST_REFUSAL, now - SKIP


def _available(now: datetime, returned: datetime, skipped: datetime, *, reach: Reach) -> QuerySet[Item]:
    me = reach.user
    return reach.waiting().filter(
        Q(claimed_until=None) | Q(claimed_until__lte=now) | Q(claimed_by=me),
        Q(returns_to=None) | Q(returns_to=me) | Q(assignee=me) | Q(queued_at__lte=returned),
        ~Q(pk__in=Look.objects.filter(user=me, skipped_at__gt=skipped).values("item")),
    )


@compiled.first
def _most_urgent(now: datetime, returned: datetime, skipped: datetime, *, reach: Reach, tier: Tier) -> QuerySet[Item]:
    held = Q(claimed_by=reach.user, claimed_until__gt=now)
    wanted = {"held": held, "redrafts": Q(returns_to=reach.user), "any": Q()}[tier]
    return _available(now, returned, skipped, reach=reach).filter(wanted).order_by(*URGENCY)


@compiled.first
def _own(user: int) -> QuerySet[Item, tuple[int]]:
    return Item.objects.filter(Q(claimed_by=user) | Q(returns_to=user), state=State.IN_REVIEW).values_list("pk")


@compiled.first
def _totals(*, reach: Reach) -> QuerySet[Item, Any]:
    return reach.waiting().values_list("team").annotate(Count("id"), Min("queued_at"))


@lru_cache(maxsize=512)
def _recent_totals(reach: Reach, period: int) -> list[Totals]:
    return []
