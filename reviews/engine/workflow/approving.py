"""The last move of an approval, by people or automatic. Each function expects a locked item."""

import hashlib
from collections.abc import Sequence

from reviews.core.event_types import EventType
from reviews.engine import events
from reviews.models import Action, Decision, Item, Reason, Revision, State, User, records

from .moves import move, update


def conclude(item: Item, decision: Decision, people: Sequence[User]) -> None:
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


def approve_automatically(item: Item, draft: Revision) -> None:
    """The item never enters the queue, so nobody is told that it is ready."""
    update(item, shown=draft, reason=Reason.PASSED)
    decision = Decision.objects.create(
        item=item, reviewer=None, action=Action.APPROVE, seen=draft, result=draft, latest=records.latest_number(item.pk)
    )
    conclude(item, decision, [])
