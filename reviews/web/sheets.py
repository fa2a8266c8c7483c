"""Items as the sheet that they came from: its own columns, then what was approved, then the state."""

import json
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from io import BufferedRandom
from typing import Any, NamedTuple

from django.db.models import Case, F, QuerySet, When

from agents.fields import text_of
from reviews.core.tables.own_export import csv_line, result_heading
from reviews.core.tables.table import MAX_COLUMNS, Cell
from reviews.models import Item, PipelineVersion, Revision, State

APPROVED_TEXT = "approved_text"
XLSX = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"


class Line(NamedTuple):
    cells: Sequence[Cell]
    state: str
    approved: str | None = None
    has_fields: bool = False


def outcome_of(path: str = "") -> tuple[Any, ...]:
    """What to select for the rest of a `Line`, where `path` leads to the item. No unapproved text is read."""
    is_approved = {f"{path}state": State.APPROVED}
    return f"{path}state", Case(When(**is_approved, then=F(f"{path}shown__text"))), f"{path}shown__has_fields"


def field_names(items: QuerySet[Item]) -> list[str]:
    """Those that the items' pipelines declare, newest first, then those that were submitted."""
    versions = PipelineVersion.objects.filter(pk__in=items.order_by().values("version")).order_by("-pk")
    specs = {version.pk: version.spec for version in versions}
    names = dict.fromkeys(field.name for spec in specs.values() for field in spec.fields)
    undeclared = items.filter(version__in=[pk for pk, spec in specs.items() if not spec.fields]).order_by()
    submitted = Revision.objects.filter(pk__in=undeclared.values("shown"), has_fields=True).order_by("pk")
    for text in submitted.values_list("text", flat=True).iterator(200):
        if len(names) < MAX_COLUMNS:
            names |= dict.fromkeys(json.loads(text))
    return list(names)


class Sheet:
    def __init__(self, headings: Sequence[str], lines: Iterable[Line], items: QuerySet[Item]) -> None:
        self._width, self._lines = len(headings), lines
        self._fields = field_names(items)
        self._has_text = not self._fields or items.filter(shown__has_fields=False).exists()
        self.headings = list(headings)
        for name in (*self._fields, *[APPROVED_TEXT] * self._has_text, "state"):
            self.headings.append(result_heading(name, self.headings))

    def rows(self) -> Iterator[list[Cell]]:
        for cells, state, approved, has_fields in self._lines:
            fields = json.loads(approved) if approved and has_fields else {}
            results = [cell_of_value(fields.get(name)) for name in self._fields]
            text = ["" if has_fields else approved or ""] * self._has_text
            yield [*cells, *[""] * (self._width - len(cells)), *results, *text, state]

    def as_csv(self) -> Iterator[str]:
        yield csv_line(self.headings)
        for row in self.rows():
            yield csv_line(cell[0] if isinstance(cell, list) else cell for cell in row)

    def as_workbook(self) -> BufferedRandom:
        """A temporary file. Raises `Invalid` for what a workbook cannot hold."""
        from reviews.core.tables.writing import write_workbook  # Slow to import.

        with ExitStack() as unless_written:
            file = unless_written.enter_context(tempfile.TemporaryFile())
            write_workbook(file, self.headings, self.rows())
            unless_written.pop_all()
        file.seek(0)
        return file


def cell_of_value(value: Any) -> Cell:
    return value if isinstance(value, bool | int | float) else text_of(value)
