"""Which items one person may be offered, as queries.

Building and compiling these takes several times as long as running them, so each is built once.
"""

from collections.abc import Callable
from datetime import timedelta
from functools import lru_cache
from typing import Any, Literal, NamedTuple, Self

from django.db import connection
from django.db.models import DateTimeField, Exists, Expression, F, OuterRef, Q, QuerySet
from django.db.models.lookups import IsNull
from django.utils import timezone

from ..models import Action, Decision, Item, Membership, Pipeline, State
from ..models.desk import Look
from .shelf import Shelf

FIRST_REFUSAL = timedelta(minutes=5)
"""How long a redraft waits for the person who rejected it before others get it."""
SKIP = timedelta(hours=1)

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
        return _available(self, lambda span: timezone.now() - span)

    def most_urgent(self, tier: Tier) -> Item | None:
        sql, parameters = _most_urgent(self, tier)
        now, adapt = timezone.now(), connection.ops.adapt_datetimefield_value
        values = [adapt(now - each) if isinstance(each, timedelta) else each for each in parameters]
        return next(iter(Item.objects.raw(sql, values)), None)


class _Ago(Expression):
    """A moment that `Reach.most_urgent` fills in each time it runs the compiled query."""

    def __init__(self, span: timedelta) -> None:
        super().__init__(DateTimeField())
        self.span = span

    def as_sql(self, compiler: Any, connection: Any) -> tuple[str, Any]:
        return "%s", (self.span,)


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


def _available(reach: Reach, ago: Callable[[timedelta], Any]) -> QuerySet[Item]:
    me = reach.user
    return reach.waiting().filter(
        Q(claimed_until=None) | Q(claimed_until__lte=ago(timedelta())) | Q(claimed_by=me),
        Q(returns_to=None) | Q(returns_to=me) | Q(assignee=me) | Q(queued_at__lte=ago(FIRST_REFUSAL)),
        ~Q(pk__in=Look.objects.filter(user=me, skipped_at__gt=ago(SKIP)).values("item")),
    )


@lru_cache(maxsize=512)
def _most_urgent(reach: Reach, tier: Tier) -> tuple[str, tuple[Any, ...]]:
    held = Q(claimed_by=reach.user, claimed_until__gt=_Ago(timedelta()))
    wanted = {"held": held, "redrafts": Q(returns_to=reach.user), "any": Q()}[tier]
    return _available(reach, _Ago).filter(wanted).order_by(*URGENCY)[:1].query.sql_with_params()
