"""An item's records, without its text. A redone item has one history for each version that it ran on."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Any

from django.db.models import Count, Q, Sum

from reviews.core.event_types import EventType
from reviews.engine.workflow import labels
from reviews.models import Comment, Critique, Event, Item, ModelCall, PipelineVersion, Revision, State
from reviews.models.knowledge import Lookup


@dataclass
class ItemHistory:
    """Each record is a named tuple."""

    item: Any
    drafts: list[Any] = field(default_factory=list)
    critiques: list[Any] = field(default_factory=list)
    decisions: list[Any] = field(default_factory=list)
    calls: list[Any] = field(default_factory=list)
    queuings: list[Any] = field(default_factory=list)
    had_examples: bool = False
    fields: dict[str, set[str]] = field(default_factory=dict)
    """Each field that its pipeline declares, with what people did to it: "edited", "commented"."""
    ended_by: int | None = None
    """The id of the event of the redo that ended it."""


def histories_of(ids: Collection[int]) -> dict[int, list[ItemHistory]]:
    """By item, oldest first."""
    whole = _read(ids)
    redos = defaultdict(list)
    for event in Event.objects.filter(item__in=whole, type=EventType.ITEM_REDONE).order_by("id"):
        redos[event.item_id].append(event)
    found = {pk: _split(history, redos[pk]) if pk in redos else [history] for pk, history in whole.items()}
    _add_fields([history for histories in found.values() for history in histories])
    for pk in Lookup.objects.filter(item__in=found, shown_examples__gt=0).values_list("item", flat=True):
        found[pk][-1].had_examples = True
    return found


def _read(ids: Collection[int]) -> dict[int, ItemHistory]:
    """Items are read first, so one that reads as closed has all its records. Any other is counted again later."""
    items = Item.objects.filter(pk__in=ids, kind=Item.Kind.DRAFT).values_list(
        *("pk", "pipeline", "version", "created_at", "state", "rejections", "metadata__sample"),
        *("known_cost", "unpriced_calls", "input_tokens", "output_tokens"),
        named=True,
    )
    found = {item.pk: ItemHistory(item) for item in items}
    drafts: Any = Revision.objects.filter(item__in=found).annotate(label=labels.label_of())
    critiques = Critique.objects.filter(revision__item__in=found).values_list(
        "revision__item", "revision", "critic", "outcome", "evidence__reported", "evidence__false_claims", named=True
    )
    decisions: Any = labels.counted().filter(item__in=found)
    calls = (
        ModelCall.objects.filter(item__in=found, purpose__in=["write", "check", "rewrite"])
        .values("item", "revision_number")
        .annotate(
            spent=Sum("cost"),
            tokens=Sum("input_tokens") + Sum("output_tokens"),
            unpriced=Count("id", Q(cost=None, error="")),
        )
        .order_by()
    )
    queuings = Event.objects.filter(item__in=found, type=EventType.ITEM_READY)
    parts: dict[str, Any] = {
        "drafts": drafts.values_list(
            "item", "pk", "number", "parent", "origin", "purpose", "author", "model", "label", named=True
        ),
        "critiques": critiques,
        "decisions": decisions.values_list("item", "created_at", "review_seconds", "stage", "label", named=True),
        "calls": calls.values_list("item", "revision_number", "spent", "tokens", "unpriced", named=True),
        "queuings": queuings.values_list("item", "created_at", named=True),
    }
    for name, rows in parts.items():
        for row in rows:
            getattr(found[row[0]], name).append(row)
    return found


def _split(whole: ItemHistory, redos: list[Event]) -> list[ItemHistory]:
    """What a redo ends counts as a cancelled item would: its version keeps its drafts, decisions and cost."""
    item = whole.item
    version_ids = dict(PipelineVersion.objects.filter(pipeline=item.pipeline).values_list("number", "pk"))
    versions = [*(version_ids[redo.data["old_version"]] for redo in redos), item.version]
    last_drafts = [redo.data["last_draft"] for redo in redos]
    all_calls = ModelCall.objects.filter(item=item.pk).only(
        "created_at", "cost", "error", "input_tokens", "output_tokens"
    )

    def redos_before(record: Any) -> int:
        return sum(redo.created_at <= record.created_at for redo in redos)

    histories = []
    for index, (version, redo) in enumerate(zip(versions, [*redos, None], strict=True)):
        calls = [call for call in all_calls if redos_before(call) == index]
        decisions = [decision for decision in whole.decisions if redos_before(decision) == index]
        as_then = item._replace(
            version=version,
            state=State.CANCELLED if redo else item.state,
            rejections=sum(decision.label == labels.Label.REJECTED for decision in decisions),
            known_cost=sum(call.cost or 0 for call in calls),
            unpriced_calls=sum(call.cost is None and not call.error for call in calls),
            input_tokens=sum(call.input_tokens for call in calls),
            output_tokens=sum(call.output_tokens for call in calls),
        )
        history = ItemHistory(
            as_then,
            drafts=[draft for draft in whole.drafts if sum(last < draft.number for last in last_drafts) == index],
            critiques=whole.critiques,
            decisions=decisions,
            calls=whole.calls,
            queuings=whole.queuings,
            ended_by=redo.pk if redo else None,
        )
        histories.append(history)
    return histories


def _add_fields(histories: list[ItemHistory]) -> None:
    """Only declared ones, since the names of any others are a submitter's text, and tallies outlive erasure."""
    versions = PipelineVersion.objects.filter(pk__in={history.item.version for history in histories})
    declared = {version.pk: version.spec.fields for version in versions.defer("config")}
    for history in histories:
        history.fields = {each.name: set() for each in declared[history.item.version]}
    ids = {history.item.pk for history in histories if history.fields}
    edits = Revision.objects.filter(item__in=ids, origin=Revision.Origin.HUMAN, parent__isnull=False)
    changes = [
        (edit.pk, name, "edited")
        for edit in edits.select_related("parent").defer("trace", "parent__trace").iterator(100)
        for name in edit.content.changed_fields(edit.parent.content if edit.parent else None)
    ]
    comments = Comment.objects.filter(decision__in=labels.counted().filter(item__in=ids).values("pk")).exclude(field="")
    changes += [(draft, name, "commented") for draft, name in comments.values_list("decision__seen", "field")]
    fields_by_draft = {draft.pk: history.fields for history in histories for draft in history.drafts}
    for draft, name, change in changes:
        if name in fields_by_draft.get(draft, ()):
            fields_by_draft[draft][name].add(change)
