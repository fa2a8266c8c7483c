"""Items as they stand."""

from collections.abc import Iterator
from typing import Any

from django.db.models import Prefetch, QuerySet

from reviews.core.tables.own_export import LEADING, csv_line
from reviews.models import Decision, Item, State
from reviews.web.item_summary import ItemSummary
from reviews.web.sheets import cell_of_value, field_names

from .lines import json_line
from .paging import each

SPREAD = ("inputs", "metadata")
MAX_SPREAD_COLUMNS = 500
TRAILING = ("reason", "revision", "edited", "sample", "reviewers", "priority", "created_at", "closed_at", "cost")


def as_json_lines(items: QuerySet[Item]) -> Iterator[str]:
    return map(json_line, _records(items))


def as_csv(items: QuerySet[Item]) -> Iterator[str]:
    """Each input, key of the metadata and approved field has a column. Whatever has none goes to `other`, as JSON."""
    names: dict[str, None] = {}
    for item in each(items.only("team", *SPREAD)):
        if len(names) < MAX_SPREAD_COLUMNS:
            names |= dict.fromkeys(_spread(item.inputs, item.metadata))
    columns = sorted(list(names)[:MAX_SPREAD_COLUMNS], key=lambda name: name.partition(".")[0])
    fields = field_names(items)
    yield csv_line([*LEADING, *(f"approved_fields.{name}" for name in fields), *columns, *TRAILING, "other"])
    for record in _records(items):
        spread = _spread(record["inputs"], record["metadata"])
        record["unapproved_draft"] = None if record["state"] == State.APPROVED else record["text"]
        record["reviewers"] = ", ".join(record["reviewers"])
        record["cost"] = record["usage"]["cost"]
        approved = [cell_of_value((record["approved_fields"] or {}).get(name)) for name in fields]
        cells = [
            *map(record.get, LEADING),
            *approved,
            *(spread.pop(name, None) for name in columns),
            *map(record.get, TRAILING),
        ]
        other = spread | {key: record[key] for key in ("approved_files", "proposal") if record[key]}
        yield csv_line([*cells, other or None])


def _spread(*values: dict[str, Any]) -> dict[str, Any]:
    return {f"{part}.{key}": value for part, held in zip(SPREAD, values, strict=True) for key, value in held.items()}


def _records(items: QuerySet[Item]) -> Iterator[dict[str, Any]]:
    """The API's item, and what was approved."""
    approvals = Prefetch("decisions", Decision.objects.approvals().with_people(), to_attr="approvals")
    for item in each(items.select_related("shown__parent").prefetch_related("pipeline", "version", approvals)):
        approved = item.shown if item.state == State.APPROVED else None
        yield ItemSummary.of(item).model_dump(mode="json") | {
            "approved_text": approved.text if approved else None,
            "approved_fields": approved.fields if approved else None,
            "approved_files": approved.files if approved else None,
            "reviewers": _approver_emails(item) if approved else [],
            "edited": bool(item.shown and item.shown.edited),
            "sample": bool(item.shown and item.shown.is_sample),
            "proposal": item.proposal or None,
            "closed_at": item.closed_at.isoformat().replace("+00:00", "Z") if item.closed_at else None,
        }


def _approver_emails(item: Any) -> list[str]:
    """`item` has the attribute `approvals` from the prefetch in `_records`."""
    return list(dict.fromkeys(approval.email for approval in item.approvals))
