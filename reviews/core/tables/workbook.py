"""Excel workbooks, read as the person sees them."""

import math
import warnings
import zipfile
from collections import defaultdict
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from typing import IO, Any

import openpyxl
from openpyxl.utils import get_column_letter
from openpyxl.utils.datetime import to_excel
from openpyxl.worksheet.cell_range import CellRange

from reviews.core.errors import Invalid, Refused

from .cell_text import text_of_cell, with_currency
from .grid import Line, Shown, find_header, head_of, named_cells, table_of
from .sheet_layout import Layout, sheet_paths
from .table import MAX_COLUMNS, MAX_UNPACKED_BYTES, Cell, Options, Table, check_length, error_in_cell, listed, quoted

LAST_ROW = 1_048_576
_UNCALCULATED = "It is a formula that was never calculated. Open the workbook in a spreadsheet and save it again."

# It warns of styles and extensions that it would drop on saving, and nothing is saved here.
warnings.filterwarnings("ignore", module="openpyxl")


def read(file: IO[bytes], names: Collection[str], options: Options) -> Table:
    with _readable():
        archive = zipfile.ZipFile(file)
        if sum(entry.file_size for entry in archive.infolist()) > MAX_UNPACKED_BYTES:
            raise Invalid(f"The workbook unpacks to more than {MAX_UNPACKED_BYTES // 1_000_000} MB. Save it as CSV.")
        book = openpyxl.load_workbook(file, read_only=True, data_only=True, keep_links=False)
        sheets, paths = {sheet.title: sheet for sheet in book.worksheets}, sheet_paths(archive)
        if options.sheet and options.sheet not in sheets:
            message = f"There is no sheet {quoted(options.sheet)}. The workbook has {listed(list(sheets))}."
            raise Invalid(message, field="sheet")
        visible = [title for title, sheet in sheets.items() if sheet.sheet_state == "visible"]
        layouts = {title: Layout(archive, paths[title]) for title in ([options.sheet] if options.sheet else visible)}
    title = options.sheet or _choose(sheets, layouts, names, options.header_row)
    layout = layouts[title]
    _check_reach(layout)
    table = table_of(_lines(sheets[title], layout), names, options.header_row, ragged=True)
    body = {number for number in layout.widths if number > table.header_row}
    check_length(len(body - layout.hidden))
    if len(sheets) > 1:
        table.notes.insert(0, f"Only the sheet {quoted(title)} is read.")
    if hidden := sorted(body & layout.hidden):
        table.notes.append(_left_out(hidden))
    return table


def _choose(sheets: dict[str, Any], layouts: dict[str, Layout], names: Collection[str], header_row: int | None) -> str:
    """The one visible sheet with data, or the one among them that has an expected column."""
    heads = {title: head_of(_lines(sheets[title], layout), header_row) for title, layout in layouts.items()}
    filled = [title for title, head in heads.items() if head]
    fitting = [title for title in filled if named_cells(find_header(heads[title], names, header_row), names)]
    if not filled:
        raise Invalid("The workbook is empty.")
    titles = fitting or filled
    if len(titles) > 1:
        raise Invalid(f"The workbook has several sheets with data: {listed(titles)}. Name one.", field="sheet")
    return titles[0]


def _check_reach(layout: Layout) -> None:
    for number, width in layout.widths.items():
        if width > MAX_COLUMNS:
            place = f"{get_column_letter(width)}{number}"
            raise Invalid(f"The cell {place} has a value, and is past the limit of {MAX_COLUMNS} columns. Remove it.")


def _left_out(hidden: list[int]) -> str:
    if len(hidden) == 1:
        return f"Row {hidden[0]} is hidden, so it is left out."
    numbers = ", ".join(map(str, hidden[:10])) + (", …" if len(hidden) > 10 else "")
    return f"{len(hidden):,} rows are hidden or filtered, so they are left out: {numbers}."


@contextmanager
def _readable() -> Iterator[None]:
    try:
        yield
    except Refused:
        raise
    except Exception:  # A damaged archive raises whatever its zip, XML or number parser does.
        raise Invalid("This is not a readable xlsx workbook. Save it again as xlsx or CSV.") from None


def _lines(sheet: Any, layout: Layout) -> Iterator[Line]:
    # Many programs state a wrong size, which would cut rows off.
    sheet.reset_dimensions()
    last = min(max(layout.widths, default=0), LAST_ROW)
    merges = _Merges(layout.merged)
    with _readable():
        for number, cells in zip(range(1, last + 1), sheet.iter_rows(), strict=False):
            width = min(layout.widths.get(number, 0), MAX_COLUMNS)
            if not width:
                continue
            line = _line(number, cells[:width], layout.uncalculated.get(number, ()))
            # A hidden row can hold the value of a merged cell that reaches into visible ones.
            merges.fill(line)
            if number not in layout.hidden:
                yield line


def _line(number: int, cells: tuple[Any, ...], uncalculated: Collection[int]) -> Line:
    line = Line(number, [], shown={}, typed={})
    for index, cell in enumerate(cells):
        text = text_of_cell(cell)
        line.cells.append(text)
        if cell.data_type == "e":
            line.shown[index] = Shown(text, number, error_in_cell(text))
        elif index + 1 in uncalculated:
            line.shown[index] = Shown(text, number, _UNCALCULATED)
        elif text and cell.data_type == "n" and (amount := with_currency(text, cell.number_format or "")) != text:
            line.shown[index] = Shown(amount, number)
        if text and not isinstance(cell.value, str):
            line.typed[index] = _typed(cell, line.shown[index].text if index in line.shown else text)
    while line.cells and not line.cells[-1]:
        line.cells.pop()
    return line


def _typed(cell: Any, text: str) -> Cell:
    number = cell.value if isinstance(cell.value, int | float) else to_excel(cell.value)
    return [text, number, cell.number_format or "General"] if math.isfinite(number) else text


class _Merges:
    """A workbook stores a merged cell's value in its first cell only. Give `fill` the rows in order."""

    def __init__(self, ranges: list[CellRange]) -> None:
        self._starting: defaultdict[int, list[CellRange]] = defaultdict(list)
        for merged in ranges:
            self._starting[merged.min_row].append(merged)
        self._open: dict[int, tuple[int, Shown]] = {}
        """By the index of the column: the last row of its merged cell, and what that shows."""

    def fill(self, line: Line) -> None:
        for merged in self._starting.get(line.number, ()):
            first = merged.min_col - 1
            text = line.cells[first] if first < len(line.cells) else ""
            shown = line.shown.get(first) or Shown(text, line.number)
            self._open |= dict.fromkeys(range(first, min(merged.max_col, MAX_COLUMNS)), (merged.max_row, shown))
        self._open = {index: held for index, held in self._open.items() if held[0] >= line.number}
        line.shown.update({index: shown for index, (_, shown) in self._open.items()})
