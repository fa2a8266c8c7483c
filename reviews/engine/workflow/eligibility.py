"""Who may act on an item.

Each rule about deciding is one class with two forms: `allows` judges one item, and `condition` selects the items that
it allows. A new rule is a new class in `PERMISSION_RULES` or `QUEUE_RULES`. A property test holds the forms together.
A column of the item that a rule reads must also be in `stuck.FACTS`.
"""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Callable, Iterable
from copy import copy
from dataclasses import dataclass
from functools import cached_property, reduce
from operator import or_

from django.db.models import Q, QuerySet

from reviews.core.errors import Forbidden
from reviews.core.specs import PipelineSpec
from reviews.models import CLOSED, Item, Membership, Pipeline, Role, State, Team

from .pipeline_cache import PipelineCache
from .stages import kept_for_later, people_of

ROLE_TO_DECIDE = Role.REVIEWER

AWAITS_DECISION = Q(state=State.IN_REVIEW, pending=None)
"""In review, with no decision in its undo window."""

_EVERY_ITEM = Q()
_NO_ITEM = Q(pk__in=[])


@dataclass
class Eligibility:
    """What one person may do to one item. Answers are cached, so make a new one after the item changes."""

    member: Membership
    item: Item

    @cached_property
    def refusal(self) -> str:
        """Why they may not decide on or edit the item, whatever its state. Empty when they may."""
        for rule in PERMISSION_RULES:
            if not rule.allows(self):
                return rule.refusal.format(role=self.member.role, group=self._group)
        return ""

    @property
    def may_decide_now(self) -> bool:
        return AwaitsDecision().allows(self) and not self.refusal

    @property
    def is_in_their_queue(self) -> bool:
        """Whether `waiting_for` selects the item."""
        return not self.refusal and all(rule.allows(self) for rule in QUEUE_RULES)

    @property
    def may_handle(self) -> bool:
        """Cancel, retry or send a new draft. Reviewers and admins may for any item, a submitter only for their own."""
        return self.member.can_review or (self.member.can_submit and self.is_submitter)

    @property
    def may_assign(self) -> bool:
        return self.member.has(_role_to_assign(self.item))

    @property
    def assignment_refusal(self) -> str:
        """Why the item would not be in their queue once it was assigned to them. Empty when it would."""
        assigned = copy(self.item)
        assigned.assignee_id = self.member.user_id
        if not self.member.is_active or review_refusal(self.member, assigned):
            return f"{self.member.user} cannot review this item."
        if self.has_approved:
            return f"{self.member.user} has already approved this draft. It needs another person’s approval."
        return ""

    @property
    def is_submitter(self) -> bool:
        return self.item.submitter_id == self.member.user_id

    @property
    def has_approved(self) -> bool:
        """Whether an approval that they have given the shown draft bars them from giving the next."""
        return f",{self.member.user_id}," in self.item.barred

    @property
    def is_kept_for_later(self) -> bool:
        return self.email in kept_for_later(self.item.stage, self.item.spec, self.policy)

    @property
    def email(self) -> str:
        return self.member.user.email.lower()

    @property
    def _group(self) -> str:
        return f"the reviewers of the stage “{self.item.stage}”" if self.item.stage else "this pipeline's reviewers"

    @property
    def policy(self) -> PipelineSpec:
        """The pipeline's newest settings, not the pinned ones, so that taking a reviewer off it works at once."""
        pipeline = self.item.pipeline
        return pipeline.version.spec if pipeline else self.item.spec


class Rule(ABC):
    @abstractmethod
    def allows(self, case: Eligibility) -> bool: ...

    @abstractmethod
    def condition(self, member: Membership, pipelines: PipelineCache) -> Q: ...


class PermissionRule(Rule):
    refusal: str
    """What a person is told when the rule does not allow them."""


class InTeam(PermissionRule):
    refusal = "This item belongs to another team."

    def allows(self, case: Eligibility) -> bool:
        return case.item.team_id == case.member.team_id

    def condition(self, member: Membership, pipelines: PipelineCache) -> Q:
        return Q(team=member.team_id)


class HasReviewerRole(PermissionRule):
    refusal = "Only reviewers and admins decide; your role is {role}."

    def allows(self, case: Eligibility) -> bool:
        return case.member.has(ROLE_TO_DECIDE)

    def condition(self, member: Membership, pipelines: PipelineCache) -> Q:
        return _EVERY_ITEM if member.has(ROLE_TO_DECIDE) else _NO_ITEM


class SelfReview(PermissionRule):
    refusal = "This pipeline does not let you review what you submitted."

    def allows(self, case: Eligibility) -> bool:
        return case.policy.self_review or not case.is_submitter

    def condition(self, member: Membership, pipelines: Iterable[Pipeline]) -> Q:
        forbidding = [pipeline.pk for pipeline in pipelines if not pipeline.version.spec.self_review]
        return ~Q(pipeline__in=forbidding, submitter=member.user_id) if forbidding else _EVERY_ITEM


class Escalation(PermissionRule):
    refusal = "This item is escalated. Only an admin, or the person it is assigned to, can decide."

    def allows(self, case: Eligibility) -> bool:
        return case.member.is_admin or not case.item.escalated or case.item.assignee_id == case.member.user_id

    def condition(self, member: Membership, pipelines: PipelineCache) -> Q:
        return _EVERY_ITEM if member.is_admin else Q(escalated=False) | Q(assignee=member.user_id)


class NamedReviewers(PermissionRule):
    """A pipeline or stage that names its reviewers admits nobody else, except admins once an item is escalated."""

    refusal = "You are not one of {group}."

    def allows(self, case: Eligibility) -> bool:
        admitted = _admits(people_of(case.item.stage, case.item.spec, case.policy), case.member)
        return admitted or (case.member.is_admin and case.item.escalated)

    def condition(self, member: Membership, pipelines: PipelineCache) -> Q:
        closed_to_them = _in_stages(pipelines, lambda *stage: not _admits(people_of(*stage), member))
        specs = {pipeline.pk: pipeline.version.spec for pipeline in pipelines}
        if closed := [pk for pk, spec in specs.items() if not _admits(people_of("", spec, spec), member)]:
            closed_to_them |= Q(pipeline__in=closed, stage="")
        if not closed_to_them:
            return _EVERY_ITEM
        return ~closed_to_them | Q(escalated=True) if member.is_admin else ~closed_to_them


class AwaitsDecision(Rule):
    def allows(self, case: Eligibility) -> bool:
        return case.item.state == State.IN_REVIEW and case.item.pending_id is None

    def condition(self, member: Membership, pipelines: PipelineCache) -> Q:
        return AWAITS_DECISION


class NotAssignedToAnother(Rule):
    def allows(self, case: Eligibility) -> bool:
        return case.item.assignee_id in (None, case.member.user_id)

    def condition(self, member: Membership, pipelines: PipelineCache) -> Q:
        return Q(assignee=None) | Q(assignee=member.user_id)


class NotApprovedByThem(Rule):
    def allows(self, case: Eligibility) -> bool:
        return not case.has_approved

    def condition(self, member: Membership, pipelines: PipelineCache) -> Q:
        return ~Q(barred__contains=f",{member.user_id},")


class NotKeptForLater(Rule):
    def allows(self, case: Eligibility) -> bool:
        item = case.item
        return not case.is_kept_for_later or item.escalated or item.assignee_id == case.member.user_id

    def condition(self, member: Membership, pipelines: PipelineCache) -> Q:
        kept = _in_stages(pipelines, lambda *stage: member.user.email.lower() in kept_for_later(*stage))
        return ~kept | Q(escalated=True) | Q(assignee=member.user_id) if kept else _EVERY_ITEM


class NotWithGuest(Rule):
    def allows(self, case: Eligibility) -> bool:
        item = case.item
        return not item.with_guest or item.escalated or item.assignee_id is not None

    def condition(self, member: Membership, pipelines: PipelineCache) -> Q:
        return Q(with_guest=False) | Q(escalated=True) | Q(assignee__isnull=False)


PERMISSION_RULES = (InTeam(), HasReviewerRole(), SelfReview(), Escalation(), NamedReviewers())
"""Whether a person may decide on an item. They are told the refusal of the first rule that does not allow it."""

QUEUE_RULES = (AwaitsDecision(), NotAssignedToAnother(), NotWithGuest(), NotKeptForLater(), NotApprovedByThem())
"""Whether an item that they may decide on is also waiting for them."""


def waiting_for(member: Membership, pipelines: PipelineCache) -> QuerySet[Item]:
    """The items that wait for a decision which this person may make."""
    conditions = [rule.condition(member, pipelines) for rule in (*PERMISSION_RULES, *QUEUE_RULES)]
    return Item.objects.filter(*filter(None, conditions))


def review_refusal(member: Membership, item: Item) -> str:
    return Eligibility(member, item).refusal


def reviewers_of(team: Team | int) -> QuerySet[Membership]:
    """Everyone in the team who could decide on some item."""
    return Membership.objects.at_least(ROLE_TO_DECIDE).filter(team=team)


def may_be_assigned(member: Membership, item: Item) -> bool:
    return not Eligibility(member, item).assignment_refusal


def blind_review_refusal(member: Membership, pipeline: Pipeline) -> str:
    """Why they may not judge this pipeline's past drafts: what would keep them from an ordinary item of it."""
    return review_refusal(member, Item(team_id=pipeline.team_id, pipeline=pipeline))


def blind_review_items(member: Membership, pipeline: Pipeline) -> QuerySet[Item]:
    """The items whose drafts they may judge in a pipeline that admits them. An escalation ends with its item."""
    return pipeline.items.filter(SelfReview().condition(member, [pipeline]), state__in=CLOSED)


def require(member: Membership, role: Role) -> None:
    if not member.has(role):
        raise Forbidden(f"This needs the role {role.value} or higher; yours is {member.role}.")


def require_reviewer(member: Membership, item: Item) -> None:
    refusal = review_refusal(member, item)
    if refusal:
        raise Forbidden(refusal)


def require_handler(member: Membership, item: Item) -> None:
    require(member, Role.SUBMITTER)
    if not Eligibility(member, item).may_handle:
        raise Forbidden("A submitter can do this only to their own items.")


def require_assigner(member: Membership, item: Item) -> None:
    require(member, _role_to_assign(item))


def _role_to_assign(item: Item) -> Role:
    return Role.ADMIN if item.escalated else Role.REVIEWER


def _admits(people: tuple[str, ...], member: Membership) -> bool:
    return not people or member.user.email.lower() in people


def _in_stages(pipelines: PipelineCache, test: Callable[[str, PipelineSpec, PipelineSpec], bool]) -> Q:
    """The items that wait in a stage which passes the test. It is given the name, and the pinned and newest settings.

    The result is empty, and so false, when no stage does.
    """
    versions = defaultdict(list)
    for pk, pinned, newest in pipelines.with_stages:
        for stage in pinned.stages:
            if test(stage.name, pinned, newest):
                versions[stage.name].append(pk)
    return reduce(or_, (Q(stage=name, version__in=ids) for name, ids in versions.items()), Q())
