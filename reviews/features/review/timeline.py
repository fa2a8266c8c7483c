"""Everything that has happened to an item, in order."""

from datetime import datetime
from typing import Any, NamedTuple

from reviews.core.event_types import EventType
from reviews.models import Event, Item, Reason, WebhookDelivery
from reviews.models.review import FindingMark

from .checks import checks_of

# Decisions and drafts have entries of their own, which say more than these events.
_TOLD_ELSEWHERE = (EventType.ITEM_EDITED, EventType.ITEM_REJECTED, EventType.ITEM_DECLINED, EventType.ITEM_ENDORSED)
_WORDS: dict[str, str] = {
    EventType.ITEM_SUBMITTED: "Submitted",
    EventType.ITEM_READY: "Ready for review",
    EventType.ITEM_APPROVED: "Approval became final",
    EventType.ITEM_UNDONE: "Decision undone",
    EventType.ITEM_RETRIED: "Tried again",
    EventType.ITEM_REDONE: "Redone on version {version}",
    EventType.ITEM_UNDELIVERED: "A delivery to {host} needs an admin",
    EventType.ITEM_STAGE_PASSED: "Passed the stage {stage}",
    EventType.ITEM_STAGE_REOPENED: "Sent back to {stage} with an edit",
    EventType.ITEM_GUEST_INVITED: "Link made for {guest}",
    EventType.ITEM_GUEST_WITHDRAWN: "Link for {guest} withdrawn",
    EventType.ITEM_GUEST_EXPIRED: "A guest’s link expired",
    EventType.ITEM_CHANGES_REQUESTED: "{guest} asked for changes",
}


class Entry(NamedTuple):
    at: datetime
    kind: str
    record: Any
    more: Any = None


def timeline(item: Item) -> list[Entry]:
    """Newest first. A model call is listed under the draft that it wrote or checked, if there is one."""
    revisions = list(item.revisions.select_related("author", "parent").prefetch_related("critiques"))
    calls = list(item.model_calls.defer("messages", "reply"))
    entries = []
    problems: dict[str, str] = {}
    for revision in revisions:
        critiques = list(revision.critiques.all())
        standing = revision.standing_critiques.values()
        checks = [check for check in checks_of(item, [each.value for each in standing]) if check.critique]
        problems |= {finding.key: finding.value.problem for check in checks for finding in check.findings}
        more = {
            "checks": checks,
            "superseded": [critique for critique in critiques if critique not in standing],
            "calls": [call for call in calls if call.revision_number == revision.number],
        }
        entries.append(Entry(revision.created_at, "draft", revision, more))
    numbers = {revision.number for revision in revisions}
    entries += [Entry(call.created_at, "call", call) for call in calls if call.revision_number not in numbers]

    decisions = item.decisions.with_people().select_related("result", "undo").prefetch_related("comments")
    entries += [Entry(decision.created_at, "decision", decision) for decision in decisions]
    marks = FindingMark.objects.filter(revision__item=item).select_related("author")
    entries += [Entry(mark.created_at, "mark", mark, problems.get(mark.key, "")) for mark in marks]
    events = item.events.exclude(type__in=_TOLD_ELSEWHERE).select_related("actor")
    entries += [Entry(event.created_at, "event", event, _words(event)) for event in events]
    deliveries = WebhookDelivery.objects.filter(event__item=item).select_related("endpoint", "event").defer("body")
    entries += [Entry(each.created_at, "delivery", each) for each in deliveries.prefetch_related("attempts")]
    return sorted(entries, key=_position, reverse=True)


def _position(entry: Entry) -> tuple[bool, datetime]:
    """The submission is the first entry, although a submitted draft is stored a moment before it."""
    is_submission = entry.kind == "event" and entry.record.type == EventType.ITEM_SUBMITTED
    return not is_submission, entry.at


def _words(event: Event) -> dict[str, str]:
    data = event.data
    from_type = event.type.removeprefix("item.").replace("_", " ").capitalize()
    title = _WORDS.get(event.type, from_type).format_map(data)
    if event.type == EventType.ITEM_ASSIGNED:
        title = f"Assigned to {data['to']}" if data.get("to") else "Returned to everyone’s queue"
    if "withdrawn_from" in data:
        return {"title": "Decision withdrawn", "detail": f"{data['withdrawn_from']} can no longer review."}
    if event.type == EventType.ITEM_READY and data.get("reason") in Reason.values:
        return {"title": title, "detail": f"Draft {data['revision']}: {Reason(data['reason']).label.lower()}"}
    return {"title": title, "detail": data.get("cause") or data.get("note") or ""}
