"""One person's view of the review queue."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cached_property

from django.db import transaction
from django.db.models import Count, Exists, F, Min, OuterRef, Q, QuerySet
from django.utils import timezone

from ..models import WORKING, Action, Decision, Item, Membership, Pipeline, PipelineVersion, State
from ..models.desk import Look
from . import claims

FIRST_REFUSAL = timedelta(minutes=5)
"""How long a redraft waits for the person who rejected it before others get it."""
SKIP = timedelta(hours=1)

URGENCY = ("-priority", F("due_at").asc(nulls_last=True), "id")


def items(member: Membership) -> QuerySet[Item]:
    """The team's items, with all that the screen reads of each."""
    return Item.objects.filter(team=member.team_id).select_related("pipeline__current", "version", "shown")


@dataclass
class Summary:
    waiting: int
    oldest: timedelta | None
    done_today: int


@dataclass
class Queue:
    member: Membership
    pipeline: Pipeline | None = None

    def claim_next(self) -> Item | None:
        """The item they already hold, else a redraft of theirs, else the most urgent."""
        me = self.member.user_id
        for wanted in (Q(claimed_by=me, claimed_until__gt=timezone.now()), Q(returns_to=me), Q()):
            while pk := self.available.filter(wanted).order_by(*URGENCY).values_list("pk", flat=True).first():
                if claims.take(self.member, pk):
                    return items(self.member).get(pk=pk)
        return None

    @transaction.atomic
    def skip(self, item: Item) -> None:
        Look.objects.update_or_create(item=item, user=self.member.user, defaults={"skipped_at": timezone.now()})
        claims.release(self.member, item)

    def bring_back_skipped(self) -> None:
        Look.objects.filter(user=self.member.user_id, skipped_at__isnull=False).update(skipped_at=None)

    def summary(self) -> Summary:
        now = timezone.now()
        found = self.mine.aggregate(waiting=Count("*"), since=Min("queued_at"))
        midnight = timezone.localtime(now).replace(hour=0, minute=0, second=0, microsecond=0)
        today = Decision.objects.standing().filter(
            reviewer=self.member.user_id, created_at__gte=midnight, item__team=self.member.team_id
        )
        return Summary(found["waiting"], found["since"] and now - found["since"], today.count())

    def why_empty(self) -> dict[str, int]:
        """How many open items are out of this person's reach, by cause."""
        scope = self._scope(Item.objects.filter(team=self.member.team_id))
        states = scope.filter(state__in=[*WORKING, State.FAILED, State.AWAITING_REVISION, State.IN_REVIEW])
        counts = states.aggregate(
            drafting=Count("pk", filter=Q(state__in=WORKING)),
            stalled=Count("pk", filter=Q(state__in=WORKING) & ~Q(detail="")),
            failed=Count("pk", filter=Q(state=State.FAILED)),
            awaiting=Count("pk", filter=Q(state=State.AWAITING_REVISION)),
            in_review=Count("pk", filter=Q(state=State.IN_REVIEW, pending=None)),
        )
        mine, skipped = self.mine.count(), self.mine.filter(pk__in=self._skipped).count()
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
        barred, not_own = [], []
        rules = Pipeline.objects.filter(team=member.team_id).values_list("pk", "current__config")
        for pk, config in rules:
            if config["reviewers"] and member.user.email.lower() not in config["reviewers"]:
                barred.append(pk)
            if not config["self_review"]:
                not_own.append(pk)

        found = self._scope(Item.objects.filter(team=member.team_id, state=State.IN_REVIEW, pending=None))
        found = found.filter(
            Q(assignee=me) | (Q(assignee=None) if member.is_admin else Q(assignee=None, escalated=False))
        )
        if barred:
            found = found.exclude(Q(pipeline__in=barred) & (Q(escalated=False) if member.is_admin else Q()))
        if not_own:
            found = found.exclude(pipeline__in=not_own, submitter=me)
        several = PipelineVersion.objects.filter(pipeline__team=member.team_id, config__approvals__gt=1)
        if versions := list(several.order_by().values_list("pk", flat=True)):
            found = found.exclude(Q(version__in=versions) & Q(self._approved_by_me()))
        return found

    @cached_property
    def available(self) -> QuerySet[Item]:
        me, now = self.member.user_id, timezone.now()
        passed_on = Look.objects.filter(
            item=OuterRef("pk"), user=OuterRef("returns_to"), skipped_at__gte=OuterRef("queued_at")
        )
        unreserved = Q(returns_to=None) | Q(returns_to=me) | Q(assignee=me) | Q(queued_at__lte=now - FIRST_REFUSAL)
        found = self.mine.filter(claims.free_for(self.member), unreserved | Q(Exists(passed_on)))
        return found.exclude(pk__in=self._skipped)

    @property
    def _skipped(self) -> QuerySet[Look, dict[str, int]]:
        since: datetime = timezone.now() - SKIP
        skips = Look.objects.filter(user=self.member.user_id, skipped_at__gt=since)
        return skips.filter(skipped_at__gte=F("item__queued_at")).values("item")  # type: ignore[return-value]

    def _scope(self, found: QuerySet[Item]) -> QuerySet[Item]:
        return found.filter(pipeline=self.pipeline) if self.pipeline else found

    def _approved_by_me(self) -> Exists:
        standing = Decision.objects.standing()
        overruled = standing.filter(result=OuterRef("result"), pk__gt=OuterRef("pk")).exclude(action=Action.APPROVE)
        approvals = standing.filter(item=OuterRef("pk"), result=OuterRef("shown"), action=Action.APPROVE)
        return Exists(approvals.filter(~Exists(overruled), reviewer=self.member.user_id))
