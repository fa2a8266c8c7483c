"""The CSV that Redraft exports, as far as writing it and reading it back must agree."""

import json
import re
from contextlib import suppress
from typing import Any

from .table import Row, Table

LEADING = ("id", "pipeline", "external_id", "state", "approved_text", "unapproved_draft")

# Text that has apostrophes before a formula gets one more, so that reading it back is certain.
_FORMULA = re.compile(r"'*([\t\r\n]|[\s\x00-\x1f\u200b-\u200f\ufeff]*[=+\-@＝＋－＠])")
_NEGATIVE_NUMBER = re.compile(r"-[0-9]+([.,][0-9]+)?")


def cell_of(value: Any) -> str:
    """An apostrophe makes a spreadsheet take what follows as text."""
    text = "" if value is None else value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    return f"'{text}" if _FORMULA.match(text) and not _NEGATIVE_NUMBER.fullmatch(text) else text


def is_export(table: Table) -> bool:
    return set(LEADING) <= set(table.columns)


def restored(row: Row) -> Row:
    return row._replace(values={column: _value_of(cell) for column, cell in row.values.items()}, plain=row.values)


def _value_of(cell: str) -> Any:
    if cell.startswith("'") and _FORMULA.match(cell):
        return cell[1:]
    if cell.startswith(("{", "[")):
        with suppress(ValueError, RecursionError):
            value = json.loads(cell)
            if cell_of(value) == cell:
                return value
    return cell
