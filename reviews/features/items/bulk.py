"""One action on several items. Each has its own transaction and its own result."""

from collections.abc import Mapping
from typing import NamedTuple, NotRequired, TypedDict

from reviews.core.errors import Refused
from reviews.engine import workflow
from reviews.engine.workflow import redoing
from reviews.models import Decision, Item, Membership, Reason

LIMIT = 200
ACTIONS = {"approve": "approved", "assign": "assigned", "retry": "retried", "cancel": "cancelled"}
"""Each with its past tense."""


class Seen(NamedTuple):
    """What a row stood for."""

    revision: int
    """0 with no draft."""
    stage: str


class Result(TypedDict):
    item: str
    title: str
    done: bool
    message: str
    undo: str
    """The public id of a decision in its undo window."""
    needs_approval: NotRequired[bool]


def apply(member: Membership, action: str, shown: Mapping[str, Seen], *, to: Membership | None = None) -> list[Result]:
    """`shown` is by each item's public id."""
    items = Item.objects.filter(team=member.team_id).in_bulk(shown, field_name="public_id")
    results = []
    for public_id, seen in shown.items():
        item = items.get(public_id)
        if item is None:
            results.append(Result(item="", title="Unknown item", done=False, message="It no longer exists.", undo=""))
            continue
        try:
            results.append(_act(member, action, item, seen, to))
        except Refused as refusal:
            results.append(_result(item, refusal.message, done=False))
    return results


def undo(member: Membership, decision_ids: list[str]) -> list[Result]:
    results = []
    decisions = Decision.objects.filter(item__team=member.team_id, public_id__in=decision_ids)
    for decision in decisions.select_related("item"):
        try:
            results.append(_result(workflow.undo(member, decision), "Back in review."))
        except Refused as refusal:
            results.append(_result(decision.item, refusal.message, done=False))
    return results


def _act(member: Membership, action: str, item: Item, seen: Seen, to: Membership | None) -> Result:
    revision = seen.revision
    match action:
        case "approve":
            return _approve(member, item, seen)
        case "assign":
            workflow.assign(member, item, to=to, revision=revision)
            return _result(item, f"Assigned to {to.user}." if to else "Assigned to nobody.")
        case "retry":
            older = " It has older settings: Redo uses the current ones." if redoing.is_outdated(item) else ""
            return _result(workflow.retry(member, item, revision=revision), f"Running again.{older}")
        case _:
            return _result(workflow.cancel(member, item, revision=revision), "Cancelled.")


def _approve(member: Membership, item: Item, seen: Seen) -> Result:
    item = workflow.approve_from_list(member, item, revision=seen.revision, stage_seen=seen.stage)
    unchecked = "" if item.reason == Reason.PASSED else " No check ran on it."
    needed = workflow.still_needed(item)
    message = f"Your approval is counted; it {needed}." if needed else "Approved."
    result = _result(item, message + unchecked, undo=item.pending.public_id if item.pending else "")
    result["needs_approval"] = bool(needed)
    return result


def _result(item: Item, message: str, *, done: bool = True, undo: str = "") -> Result:
    return Result(item=item.public_id, title=item.title, done=done, message=message, undo=undo)
