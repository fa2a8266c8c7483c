"""Rows of cells as a workbook, in which text stays text and is exact."""

import re
from collections.abc import Iterable, Sequence
from typing import IO, Any

from openpyxl import Workbook
from openpyxl.cell import WriteOnlyCell
from openpyxl.styles import Alignment, Font
from openpyxl.utils import get_column_letter

from reviews.core.errors import Invalid

from .table import Cell

LONGEST_CELL = 32_767
MOST_ROWS = 1_048_576
EXACT_DIGITS = 15
"""A spreadsheet rounds a number that has more."""

# What XML cannot hold is written as _x001B_, and so an underscore that would read as such an escape is escaped too.
_ESCAPED = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")
_HEADING, _LINES = Font(bold=True), Alignment(wrap_text=True, vertical="top")


def write_workbook(file: IO[bytes], headings: Sequence[str], rows: Iterable[Sequence[Cell]]) -> None:
    """Raises `Invalid` for what a workbook would cut off."""
    book = Workbook(write_only=True)
    sheet = book.create_sheet("Items")
    sheet.freeze_panes = "A2"
    for index in range(len(headings)):
        sheet.column_dimensions[get_column_letter(index + 1)].width = 28
    header = [_text(sheet, heading, 1) for heading in headings]
    for cell in header:
        cell.font = _HEADING
    sheet.append(header)
    try:
        for number, row in enumerate(rows, 2):
            if number > MOST_ROWS:
                raise Invalid(f"A workbook holds {MOST_ROWS:,} rows. Export fewer items, or CSV.")
            sheet.append([_cell(sheet, value, number) for value in row])
    finally:
        # Only saving removes the temporary file that holds the rows.
        book.save(file)


def _cell(sheet: Any, value: Cell, row: int) -> Any:
    if isinstance(value, list):
        cell = WriteOnlyCell(sheet, value[1])
        cell.number_format = value[2]
        return cell
    if isinstance(value, str):
        return _text(sheet, value, row) if value else None
    is_exact = abs(value) < 10**EXACT_DIGITS and float(f"{value:.{EXACT_DIGITS}g}") == value
    return value if is_exact else _text(sheet, str(value), row)


def _text(sheet: Any, text: str, row: int) -> Any:
    text = _ESCAPED.sub(lambda found: f"_x{ord(found[0]):04X}_", text)
    if len(text.encode("utf-16-le")) > 2 * LONGEST_CELL:
        raise Invalid(
            f"Row {row:,} has a text of more than the {LONGEST_CELL:,} characters that a cell holds. Use CSV."
        )
    cell = WriteOnlyCell(sheet, text)
    # Otherwise text that begins with = would be a formula, and #N/A an error.
    cell.data_type = "s"
    if "\n" in text:
        cell.alignment = _LINES
    return cell
