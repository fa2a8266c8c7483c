"""The Items page as a table, in which short drafts are read and approved without opening each."""

from dataclasses import dataclass, field, replace
from typing import Any

from django.db.models.functions import Length
from django.utils.safestring import SafeString
from django.utils.text import Truncator

from agents.fields import FieldSpec
from agents.transcript import Finding
from reviews.core.specs import BUILT_IN_CRITICS
from reviews.core.text import drafts
from reviews.core.text.pieces import Highlight
from reviews.core.values import is_blank, leaves
from reviews.models import WORKING, Item, Revision, State

from .rows import Row

LONGEST_DRAFT = 3000
LONGEST_INPUT = 300
MOST_COLUMNS = 6
"""With more fields than this on a page, each draft's are listed in one cell."""
MOST_PROBLEMS = 5


@dataclass
class TableRow:
    row: Row
    inputs: list[tuple[str, Any]]
    cells: list[tuple[str, SafeString]] = field(default_factory=list)
    """A label and a value for each column, or one with no label for the whole draft."""
    why_not_shown: str = ""
    problems: list[tuple[str, str]] = field(default_factory=list)
    """A check's name, and what it says."""


@dataclass
class Table:
    columns: list[str]
    rows: list[TableRow]


def table(listed: list[Any], rows: list[Row]) -> Table:
    """Each draft is the very revision that its row's checkbox names, whatever has happened since `listed` was read."""
    items = Item.objects.with_versions().in_bulk([each.public_id for each in listed], field_name="public_id")
    short = Revision.objects.alias(length=Length("text")).filter(length__lte=LONGEST_DRAFT, files={})
    shown = [each.shown_id for each in listed if each.shown_id and each.state not in (*WORKING, State.FAILED)]
    revisions = short.defer("trace", "report").prefetch_related("critiques").in_bulk(shown)
    found = [
        (row, items[each.public_id], revisions.get(each.shown_id), each.shown_id in shown)
        for each, row in zip(listed, rows, strict=True)
        if each.public_id in items
    ]
    titles = {each.name: each.title for _, item, draft, _ in found for each in _fields(item, draft)}
    columns = titles if len(titles) <= MOST_COLUMNS else {}
    return Table([*columns.values()] or ["Draft"], [_row(*each, columns) for each in found])


def _row(row: Row, item: Item, draft: Revision | None, has_draft: bool, columns: dict[str, str]) -> TableRow:
    if item.kind == Item.Kind.FLAG or (has_draft and draft is None):
        why = "A proposed action." if item.kind == Item.Kind.FLAG else "Too long to show here, or it has files."
        return TableRow(replace(row, choice=""), _inputs(item), why_not_shown=why)
    if draft is None:
        return TableRow(row, _inputs(item))
    findings = [each for critique in draft.standing_critiques.values() for each in critique.value.blocking]
    values, specs = draft.fields, {each.name: each for each in _fields(item, draft)}
    if values is None:
        cells = [("", drafts.render(draft.text, item.spec.format, highlights=_highlights(findings, "")))]
    elif columns:
        drawn = {
            name: drafts.render_value(each, values.get(name), _highlights(findings, name))
            for name, each in specs.items()
        }
        cells = [(title, drawn.get(name, SafeString())) for name, title in columns.items()]
    else:
        cells = [("", drafts.render_whole(draft.content, item.spec.shape))]
    return TableRow(row, _inputs(item), cells, problems=_problems(item, draft, specs)[:MOST_PROBLEMS])


def _fields(item: Item, draft: Revision | None) -> tuple[FieldSpec, ...]:
    return item.spec.shape.of(draft.fields if draft else None).fields


def _highlights(findings: list[Finding], name: str) -> list[Highlight]:
    return [Highlight([each.quote], each.id, "fail") for each in findings if each.quote and each.field == name]


def _problems(item: Item, draft: Revision, specs: dict[str, FieldSpec]) -> list[tuple[str, str]]:
    problems = []
    for slug, critique in draft.standing_critiques.items():
        version = item.pinned.critic_versions.get(slug)
        name = (version.spec.name if version else BUILT_IN_CRITICS.get(slug)) or slug
        if critique.error:
            problems.append((f"{name} could not run", critique.error))
        for finding in critique.value.blocking:
            place = f", {specs[finding.field].title}" if version and finding.field in specs else ""
            problems.append((f"{name}{place}", finding.problem))
    return problems


def _inputs(item: Item) -> list[tuple[str, Any]]:
    """Without the one that is the title. A long one is cut, and is whole on the item's page."""
    labels = {entry.name: entry.label for entry in item.version.inputs} if item.version else {}
    values = ((name, item.inputs.get(name)) for name in labels | item.inputs)
    return [
        (labels.get(name, name), Truncator(" · ".join(leaves(value))[: LONGEST_INPUT + 1]).chars(LONGEST_INPUT))
        for name, value in values
        if not is_blank(value) and value != item.title
    ]
