"""Items in review that lack the people who could decide them.

Every item that awaits a decision is in someone's queue, or is found here. The rules of `eligibility` are asked and not
restated, so a new rule cannot hide an item.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Any, NamedTuple

from django.db import transaction
from django.utils import timezone

from reviews.core.event_types import EventType
from reviews.engine import events
from reviews.models import Item, Membership, Pipeline, State, Team

from .eligibility import AWAITS_DECISION, Eligibility, reviewers_of
from .moves import lock, update
from .pipeline_cache import PipelineCache
from .releasing import unassign

FACTS = ("pipeline_id", "version_id", "submitter_id", "assignee_id", "escalated", "stage", "missing", "barred")
"""All that the rules read of an item. Items that share these are judged once."""

BATCH = 500
"""The most items of a team that one run of the chore marks, and the most that it clears."""


class Kind(Enum):
    TOO_FEW_PEOPLE = auto()
    ASSIGNEE_CANNOT_DECIDE = auto()
    NO_ADMIN_CAN_DECIDE = auto()
    ALL_KEPT_FOR_LATER = auto()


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
    if item.state != State.IN_REVIEW or item.pending_id or item.with_guest:
        return None
    return _obstacle(item, list(reviewers_of(item.team)))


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
    awaiting = Item.objects.filter(AWAITS_DECISION, team=team, with_guest=False)
    kinds_of_item = list(awaiting.values_list(*FACTS).distinct())
    if not kinds_of_item:
        return
    pipelines = PipelineCache(team)
    reviewers = list(reviewers_of(team))
    examples = {facts: _example(team, facts, pipelines) for facts in kinds_of_item}
    obstacles = {facts: obstacle for facts, item in examples.items() if (obstacle := _obstacle(item, reviewers))}
    for row in awaiting.order_by("id").values_list("pk", *FACTS) if obstacles else ():
        item_id, facts = row[0], row[1:]
        if facts in obstacles:
            yield item_id, examples[facts].pipeline, obstacles[facts]


def _example(team: Team, facts: Sequence[Any], pipelines: PipelineCache) -> Item:
    """An unsaved item that stands for all with these facts."""
    item = Item(team=team, state=State.IN_REVIEW, **dict(zip(FACTS, facts, strict=True)))
    return pipelines.attach_to(item)


def _obstacle(item: Item, reviewers: Sequence[Membership]) -> Obstacle | None:
    cases = [Eligibility(member, item) for member in reviewers]
    able = sum(not case.assignment_refusal for case in cases)
    missing = 1 if item.awaits_guest else item.missing
    if able < missing:
        return _too_few_in_stage(item, cases) if item.stage else _too_few_people(item, able, missing)
    if any(case.is_in_their_queue for case in cases):
        return None
    if item.assignee_id:
        cause = "The person it is assigned to cannot decide it."
        return Obstacle(Kind.ASSIGNEE_CANNOT_DECIDE, cause, "It goes back to everyone’s queue within a minute.")
    if not item.escalated:
        cause = f"Everyone who could approve in the stage “{item.stage}” is needed in a later one."
        way_out = "Name that stage’s reviewers in the pipeline, invite a reviewer, or assign the item to someone."
        return Obstacle(Kind.ALL_KEPT_FOR_LATER, cause, way_out)
    cause = "It is escalated, and every admin either submitted it or has approved it already."
    return Obstacle(Kind.NO_ADMIN_CAN_DECIDE, cause, "Assign it to a reviewer, or make someone else an admin.")


def _too_few_in_stage(item: Item, cases: Sequence[Eligibility]) -> Obstacle:
    cause = f"The stage “{item.stage}” has too few active reviewers who may decide it."
    if any(case.has_approved and not case.refusal for case in cases):
        cause += " Someone who has approved the draft cannot approve it again."
    way_out = f"Add a reviewer to the pipeline’s stage “{item.stage}”, or give its people the reviewer role."
    if item.pipeline and not item.pipeline.version.spec.stage(item.stage):
        way_out = "The pipeline no longer has that stage. Redo the item, or add a stage of that name again."
    return Obstacle(Kind.TOO_FEW_PEOPLE, cause, way_out)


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
