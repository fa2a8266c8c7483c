"""Any items as one sheet, whichever files they came from."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

from django.db.models import Exists, OuterRef, QuerySet, Subquery

from reviews.core.errors import Invalid
from reviews.core.tables.table import MAX_COLUMNS, Cell, loosely
from reviews.models import Item
from reviews.models.imports import Import, SheetRow
from reviews.web.sheets import Line, Sheet, cell_of_value, outcome_of

from .paging import PAGE, each

MOST_COLUMNS = 4 * MAX_COLUMNS


class Columns:
    """The columns of several files, and of items that came from none. Those that are named alike are one."""

    def __init__(self) -> None:
        self.headings: list[str] = []
        self._places: dict[tuple[str, int], int] = {}

    def place(self, headings: Iterable[str]) -> list[int]:
        """Where each of one file's columns goes."""
        seen, places = Counter[str](), []
        for heading in headings:
            seen[name := loosely(heading)] += 1
            if (name, seen[name]) not in self._places:
                self._places[name, seen[name]] = len(self.headings)
                self.headings.append(heading)
            places.append(self._places[name, seen[name]])
        return places


def sheet_of(items: QuerySet[Item]) -> Sheet:
    """Oldest first, each with the row that made it. One that no file brought has its inputs and metadata instead."""
    # Items that arrive meanwhile could have other columns.
    newest = items.order_by("-id").values_list("pk", flat=True).first() or 0
    items, columns = items.filter(pk__lte=newest).order_by("id"), Columns()
    own_rows = SheetRow.objects.filter(item=OuterRef("pk")).exclude(cells=[])
    with_rows = items.annotate(row=Subquery(own_rows.order_by("pk").values("pk")[:1]))
    files = Import.objects.filter(pk__in=SheetRow.objects.filter(pk__in=with_rows.values("row")).values("upload"))
    places = {pk: columns.place(headings) for pk, headings in files.order_by("pk").values_list("pk", "headings")}
    for item in each(items.filter(~Exists(own_rows)).only("team", "external_id", "inputs", "metadata")):
        columns.place(name for name, _ in _values(item))
        if len(columns.headings) > MOST_COLUMNS:
            raise Invalid(f"These items have more than {MOST_COLUMNS:,} columns between them. Export fewer.")
    return Sheet(columns.headings, _lines(with_rows, columns, places), items)


def _lines(items: QuerySet[Any], columns: Columns, places: dict[int, list[int]]) -> Iterator[Line]:
    width, last = len(columns.headings), 0
    while page := list(items.filter(pk__gt=last).values_list("pk", "row", *outcome_of())[:PAGE]):
        last = page[-1][0]
        rows = SheetRow.objects.in_bulk([row for _, row, *_ in page if row])
        others = Item.objects.only("external_id", "inputs", "metadata").in_bulk(
            [pk for pk, row, *_ in page if row not in rows]
        )
        for pk, row, *outcome in page:
            if row in rows:
                yield Line(_spread(places[rows[row].upload_id], rows[row].cells, width), *outcome)
            elif pk in others:
                values = _values(others[pk])
                cells = [cell_of_value(value) for _, value in values]
                yield Line(_spread(columns.place(name for name, _ in values), cells, width), *outcome)


def _values(item: Item) -> list[tuple[str, Any]]:
    named = [("external_id", item.external_id)] if item.external_id else []
    return [*named, *item.inputs.items(), *item.metadata.items()]


def _spread(places: list[int], cells: list[Cell], width: int) -> list[Cell]:
    placed = dict(zip(places, cells, strict=False))
    return [placed.get(index, "") for index in range(width)]
