"""The files that Redraft exports, as far as writing them and reading them back must agree."""

import csv
import io
import json
import re
from collections.abc import Collection, Iterable
from contextlib import suppress
from typing import Any

from .table import Row, Table

LEADING = ("id", "pipeline", "external_id", "state", "approved_text", "unapproved_draft")
SHEET_STATES = {
    *("drafting", "checking", "in_review", "awaiting_revision", "approved", "declined", "failed", "cancelled"),
    *("skipped", "not_started"),
}

# Text that has apostrophes before a formula gets one more, so that reading it back is certain.
_FORMULA = re.compile(r"'*([\t\r\n]|[\s\x00-\x1f\u200b-\u200f\ufeff]*[=+\-@＝＋－＠])")
_NEGATIVE_NUMBER = re.compile(r"-[0-9]+([.,][0-9]+)?")


def cell_of(value: Any) -> str:
    """An apostrophe makes a spreadsheet take what follows as text."""
    text = "" if value is None else value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    return f"'{text}" if _FORMULA.match(text) and not _NEGATIVE_NUMBER.fullmatch(text) else text


def csv_line(values: Iterable[Any]) -> str:
    line = io.StringIO()
    csv.writer(line, quoting=csv.QUOTE_ALL).writerow(map(cell_of, values))
    return line.getvalue()


def result_heading(name: str, taken: Collection[str]) -> str:
    """For a column that is added to a sheet which has these headings."""
    return name if name not in taken else result_heading(f"{name} (Redraft)", taken)


def is_export(table: Table) -> bool:
    return set(LEADING) <= set(table.columns)


def is_returned_sheet(table: Table) -> bool:
    """Whether its last column holds the states that Redraft adds. Rows that were added since have none."""
    *others, last = table.columns or [""]
    if len(others) < 2 or result_name(table.headings.get(last, "")) != "state":
        return False
    states = {str(table.value(row, last) or "") for row in table.sample} - {""}
    return bool(states) and states <= SHEET_STATES


def result_name(heading: str) -> str:
    return re.sub(r"( \(Redraft\))+$", "", heading)


def unguarded(row: Row) -> Row:
    """Without the apostrophes that `cell_of` added."""
    cells = row.cells and [_unguarded(cell) if isinstance(cell, str) else cell for cell in row.cells]
    return row._replace(values={column: _unguarded(cell) for column, cell in row.values.items()}, cells=cells)


def restored(row: Row) -> Row:
    return row._replace(values={column: _value_of(cell) for column, cell in row.values.items()}, plain=row.values)


def _unguarded(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


def _value_of(cell: str) -> Any:
    if cell.startswith(("{", "[")):
        with suppress(ValueError, RecursionError):
            value = json.loads(cell)
            if cell_of(value) == cell:
                return value
    return _unguarded(cell)
