"""What an approval does once it takes effect: it counts towards a stage, and the last one concludes the item."""

import hashlib
from typing import Any

from reviews.core.event_types import EventType
from reviews.engine import events
from reviews.models import Action, Decision, Item, Reason, Revision, State

from .moves import LockedItem, move, stage_of, update
from .releasing import withdraw_lapsed
from .stages import SignOff


def count_approval(item: LockedItem, decision: Decision) -> None:
    if not item.spec.collects_approvals:
        conclude(item, decision, SignOff(item, decision.result.content, [decision]))
        return
    withdraw_lapsed(item)
    sign_off = SignOff.of(item)
    stage, following = sign_off.stage(decision.stage), sign_off.current
    assert stage
    facts: dict[str, Any] = {"actor": decision.reviewer, "revision": decision.result.number, **stage_of(decision)}
    if following:
        move(item, State.IN_REVIEW, reason=item.reason, assignee=None, returns_to=None)
    if stage.missing:
        events.record(EventType.ITEM_ENDORSED, item, approvals=len(stage.approvals), **facts)
    elif item.spec.stages:
        next_stage = following.spec.name if following else None
        reviewers = [each.email for each in stage.approvals]
        events.record(EventType.ITEM_STAGE_PASSED, item, reviewers=reviewers, next_stage=next_stage, **facts)
    if not following:
        conclude(item, decision, sign_off)


def conclude(item: LockedItem, decision: Decision, sign_off: SignOff) -> None:
    move(item, State.APPROVED)
    events.record(EventType.ITEM_APPROVED, item, actor=decision.reviewer, **facts_of(item, decision.result, sign_off))


def facts_of(item: Item, approved: Revision, sign_off: SignOff) -> dict[str, Any]:
    """The data of `item.approved`."""
    stages = sign_off.stages if item.spec.stages else []
    return {
        "revision": approved.number,
        "sha256": hashlib.sha256(approved.text.encode()).hexdigest(),
        "edited": approved.edited,
        "reviewers": list(dict.fromkeys(each.email for each in sign_off.approvals)),
        "stages": [{"name": each.spec.name, "reviewers": [one.email for one in each.approvals]} for each in stages],
        "automatic": not sign_off.approvals,
    }


def approve_automatically(item: LockedItem, draft: Revision) -> None:
    """The item never enters the queue, so nobody is told that it is ready."""
    update(item, shown=draft, reason=Reason.PASSED)
    decision = Decision.objects.create(
        item=item, reviewer=None, action=Action.APPROVE, seen=draft, result=draft, latest=item.revisions.latest_number()
    )
    conclude(item, decision, SignOff(item, draft.content))
