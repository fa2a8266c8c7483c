"""The transitions that the loop makes."""

from collections.abc import Collection, Sequence

from django.db.models import Exists, OuterRef, Q
from django.utils import timezone

from agents.loop import Action, AskHuman, Criticise, Write
from reviews.core.event_types import EventType
from reviews.engine import events
from reviews.engine.providers.calls import Calls
from reviews.models import Item, ModelCall, Reason, State, User
from reviews.models.review import ItemVisit

from . import auto_approval, item_steps
from .approving import approve_automatically
from .formats import format_problem
from .moves import LockedItem, lock, move, present, update
from .rounds import Round


def advance(item: LockedItem, state: State) -> None:
    """Hand an item that has no step to the loop. Even free checks can take seconds, so all of them run in a worker."""
    move(item, state)
    item_steps.enqueue(item_steps.DRAFT, item)


def needs_worker(action: Action) -> bool:
    return isinstance(action, Write | Criticise)


def follow(item: LockedItem, round: Round, action: Action) -> None:
    """Put the item in the state that the loop's next action calls for."""
    match action:
        case Write():
            move(item, State.DRAFTING)
        case Criticise():
            move(item, State.CHECKING)
        case AskHuman(reason=reason, draft=draft):
            revision = round.revisions[draft.number]
            if reason == Reason.PASSED and format_problem(item, revision.content):
                reason = "checks_failed"
            if reason == Reason.PASSED and auto_approval.admits(item, revision, round.transcript):
                approve_automatically(item, revision)
            else:
                present(item, revision, reason)
        case _:
            move(item, State.AWAITING_REVISION)


def log_and_charge(item: LockedItem, calls: Calls | None) -> None:
    """Store the calls that a job's turn has made, if it got as far as making any."""
    if calls and calls.log:
        calls.save()
        charge(item, calls.log)


def charge(item: LockedItem, calls: Sequence[ModelCall]) -> None:
    """Add model calls to the item's usage."""
    costs = [call.cost for call in calls if call.cost is not None]
    update(
        item,
        calls=item.calls + len(calls),
        unpriced_calls=item.unpriced_calls + sum(call.cost is None and not call.error for call in calls),
        unpriced_tokens=item.unpriced_tokens + sum(c.input_tokens + c.output_tokens for c in calls if c.cost is None),
        input_tokens=item.input_tokens + sum(call.input_tokens for call in calls),
        output_tokens=item.output_tokens + sum(call.output_tokens for call in calls),
        known_cost=(item.known_cost or 0) + sum(costs) if costs else item.known_cost,
    )


def wait(item: LockedItem, reason: str) -> None:
    if item.detail != reason:
        update(item, detail=reason)


def fail(item: LockedItem, cause: str) -> None:
    move(item, State.FAILED, detail=cause)
    events.record(EventType.ITEM_FAILED, item, cause=cause)


def revive(item_ids: Collection[int]) -> None:
    """Go on with the items that gave up before it was clear that their provider was out, unless someone has looked."""
    unchecked = Q(state=State.IN_REVIEW, reason=Reason.CRITIC_ERROR, pending=None)
    unseen = ~Exists(ItemVisit.objects.filter(item=OuterRef("pk")))
    given_up = Item.objects.filter(Q(state=State.FAILED) | (unchecked & unseen), pk__in=item_ids)
    # The caller holds another item's lock, so waiting for these could deadlock.
    for pk in given_up.select_for_update(skip_locked=True, no_key=True).values_list("pk", flat=True):
        resume(lock(pk), actor=None)


def resume(item: LockedItem, *, actor: User | None) -> None:
    """Hand a failed item, or a draft with checks that did not run, back to the loop."""
    update(item, errors_cleared_at=timezone.now())
    events.record(EventType.ITEM_RETRIED, item, actor=actor)
    advance(item, State.CHECKING if item.state == State.IN_REVIEW else State.DRAFTING)
