"""Items in review that lack the people who could decide them.

Every item that awaits a decision is in someone's queue, or is found here. The rules of `eligibility` are asked and not
restated, so a new rule cannot hide an item.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from itertools import islice
from typing import Any, NamedTuple

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from reviews.core.event_types import EventType
from reviews.engine import events
from reviews.models import Decision, Item, Membership, Pipeline, State, Team, User

from .eligibility import AWAITS_DECISION, Eligibility, reviewers_of
from .moves import lock, update
from .pipeline_cache import PipelineCache
from .releasing import unassign

FACTS = ("pipeline_id", "version_id", "submitter_id", "assignee_id", "escalated")
"""All that the rules read of an item, apart from its approvals. Items that share these are judged once."""

BATCH = 500
"""The most items of a team that one run of the chore marks, and the most that it clears."""


class Kind(Enum):
    TOO_FEW_PEOPLE = auto()
    ASSIGNEE_CANNOT_DECIDE = auto()
    NO_ADMIN_CAN_DECIDE = auto()


class Obstacle(NamedTuple):
    kind: Kind
    cause: str
    way_out: str


@dataclass
class Stuck:
    """The items of one pipeline that are stuck for one cause."""

    pipeline: Pipeline | None
    obstacle: Obstacle
    item_ids: list[int] = field(default_factory=list)


def obstacle_for(item: Item) -> Obstacle | None:
    if item.state != State.IN_REVIEW or item.pending_id:
        return None
    approvers = item.decisions.approvers() if item.spec.approvals > 1 else []
    return _obstacle(item, list(reviewers_of(item.team)), approvers)


def find(team: Team) -> list[Stuck]:
    """The team's stuck items as they are now, oldest first."""
    found: dict[tuple[int | None, Obstacle], Stuck] = {}
    for item_id, pipeline, obstacle in _stuck_items(team):
        key = (pipeline.pk if pipeline else None, obstacle)
        found.setdefault(key, Stuck(pipeline, obstacle)).item_ids.append(item_id)
    return list(found.values())


def mark_stuck() -> None:
    """A chore. It ends assignments that have lapsed, and marks the other stuck items so that admins are told once."""
    for team in Team.objects.all():
        marked = set(Item.objects.filter(stuck_since__isnull=False, team=team).values_list("pk", flat=True))
        stuck = {item_id for group in find(team) for item_id in group.item_ids}
        for item_id in (*sorted(stuck - marked)[:BATCH], *sorted(marked - stuck)[:BATCH]):
            _mark(item_id)


@transaction.atomic
def _mark(item_id: int) -> None:
    try:
        item = lock(item_id)
    except Item.DoesNotExist:  # It was erased meanwhile.
        return
    obstacle = obstacle_for(item)
    if obstacle and obstacle.kind == Kind.ASSIGNEE_CANNOT_DECIDE:
        unassign(item, actor=None)
        obstacle = obstacle_for(item)
    if obstacle and not item.stuck_since:
        update(item, stuck_since=timezone.now())
        events.record(EventType.ITEM_STUCK, item, cause=obstacle.cause)
    elif item.stuck_since and not obstacle:
        update(item, stuck_since=None)


def _stuck_items(team: Team) -> Iterator[tuple[int, Pipeline | None, Obstacle]]:
    awaiting = Item.objects.filter(AWAITS_DECISION, team=team)
    kinds_of_item = list(awaiting.values_list(*FACTS).distinct())
    if not kinds_of_item:
        return
    pipelines = PipelineCache(team)
    reviewers = list(reviewers_of(team))
    examples = {facts: _example(team, facts, pipelines) for facts in kinds_of_item}
    doubtful = {facts: item for facts, item in examples.items() if not _has_enough_people(item, reviewers)}
    if not doubtful:
        return

    approvers = _approvers(awaiting, pipelines)
    judged: dict[tuple[Any, ...], Obstacle | None] = {}
    for row in awaiting.order_by("id").values_list("pk", *FACTS):
        item_id, facts = row[0], row[1:]
        if facts not in doubtful:
            continue
        case = (*facts, *approvers[item_id])
        if case not in judged:
            judged[case] = _obstacle(doubtful[facts], reviewers, approvers[item_id])
        obstacle = judged[case]
        if obstacle:
            yield item_id, doubtful[facts].pipeline, obstacle


def _example(team: Team, facts: Sequence[Any], pipelines: PipelineCache) -> Item:
    """An unsaved item that stands for all with these facts."""
    item = Item(team=team, state=State.IN_REVIEW, **dict(zip(FACTS, facts, strict=True)))
    return pipelines.attach_to(item)


def _approvers(items: QuerySet[Item], pipelines: PipelineCache) -> defaultdict[int, list[User]]:
    needing_several = [version.pk for version in pipelines.versions.values() if version.config["approvals"] > 1]
    approvals = Decision.objects.approvals().filter(item__in=items.filter(version__in=needing_several))
    pairs = list(approvals.values_list("item", "reviewer"))
    people = User.objects.in_bulk({reviewer for _, reviewer in pairs})
    by_item = defaultdict(list)
    for item_id, reviewer in pairs:
        by_item[item_id].append(people[reviewer])
    return by_item


def _has_enough_people(item: Item, reviewers: Sequence[Membership]) -> bool:
    """Whether it is offered to as many people as it needs approvals. Then it does not matter who has approved."""
    needed = item.spec.approvals
    offered = (member for member in reviewers if Eligibility(member, item, known_approvers=[]).is_in_their_queue)
    return len(list(islice(offered, needed))) == needed


def _obstacle(item: Item, reviewers: Sequence[Membership], approvers: list[User]) -> Obstacle | None:
    cases = [Eligibility(member, item, known_approvers=approvers) for member in reviewers]
    able = sum(not case.assignment_refusal for case in cases)
    missing = max(item.spec.approvals - len(approvers), 1)
    if able < missing:
        return _too_few_people(item, able, missing)
    if any(case.is_in_their_queue for case in cases):
        return None
    if item.assignee_id:
        cause = "The person it is assigned to cannot decide it."
        return Obstacle(Kind.ASSIGNEE_CANNOT_DECIDE, cause, "It goes back to everyone’s queue within a minute.")
    cause = "It is escalated, and every admin either submitted it or has approved it already."
    return Obstacle(Kind.NO_ADMIN_CAN_DECIDE, cause, "Assign it to a reviewer, or make someone else an admin.")


def _too_few_people(item: Item, able: int, missing: int) -> Obstacle:
    policy = item.pipeline.version.spec if item.pipeline else item.spec
    if item.spec.approvals > 1:
        approvals = "1 more approval" if missing == 1 else f"{missing} more approvals"
        people = {0: "nobody is", 1: "only 1 person is"}.get(able, f"only {able} people are")
        cause = f"It needs {approvals}, and {people} left who may give one."
    elif policy.self_review:
        cause = "None of the pipeline’s reviewers is an active reviewer or admin of this team."
    else:
        cause = "The pipeline has no active reviewer, apart from whoever submitted it."
    if policy.reviewers:
        way_out = "Add a reviewer in the pipeline’s review policy, or give the people named there the reviewer role."
    else:
        way_out = "Invite a reviewer, or give someone the reviewer role."
    return Obstacle(Kind.TOO_FEW_PEOPLE, cause, way_out)
