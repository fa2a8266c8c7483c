"""The last move of an approval, by people or automatic."""

import hashlib
from collections.abc import Sequence

from reviews.core.event_types import EventType
from reviews.engine import events
from reviews.models import Action, Decision, Reason, Revision, State, User

from .moves import LockedItem, move, update


def conclude(item: LockedItem, decision: Decision, people: Sequence[User]) -> None:
    approved = decision.result
    move(item, State.APPROVED)
    events.record(
        EventType.ITEM_APPROVED,
        item,
        actor=decision.reviewer,
        revision=approved.number,
        sha256=hashlib.sha256(approved.text.encode()).hexdigest(),
        edited=approved.edited,
        reviewers=[person.email for person in people],
        automatic=decision.reviewer is None,
    )


def approve_automatically(item: LockedItem, draft: Revision) -> None:
    """The item never enters the queue, so nobody is told that it is ready."""
    update(item, shown=draft, reason=Reason.PASSED)
    decision = Decision.objects.create(
        item=item, reviewer=None, action=Action.APPROVE, seen=draft, result=draft, latest=item.revisions.latest_number()
    )
    conclude(item, decision, [])
