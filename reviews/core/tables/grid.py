"""Rows of cells as a table, for text files and workbooks alike: where the header is, and what is no data."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from itertools import chain, islice, zip_longest
from statistics import median_high
from typing import NamedTuple

from reviews.core.errors import Invalid

from .table import Cell, Row, Table, check_width, fold, loosely

HEAD = 50
"""The header is looked for in this many filled rows."""

_TOTAL = re.compile(r"(grand |sub)?(totals?|sum):?", re.IGNORECASE)
_FIGURE = re.compile(r"\W*\d[\d\W]*")
_COMMON_VALUES = {"draft", "priority"}
"""Names of columns that are also an everyday status or kind of shipping."""
_MOST_DETAILS = 5
"""Rows such as “Exported by, Ann” above a table."""


class Shown(NamedTuple):
    """What a workbook shows in a cell, where that is more than the cell's own value."""

    text: str
    row: int
    """Where it comes from: for a merged cell, the first row."""
    fault: str = ""


class Line(NamedTuple):
    number: int
    cells: list[str]
    problem: str = ""
    shown: dict[int, Shown] = {}
    """By the index of the cell."""
    typed: dict[int, Cell] = {}
    """The same, for a workbook's cells that are not text."""

    @property
    def filled(self) -> list[str]:
        return [cell.strip() for cell in self.cells if cell.strip()]


def head_of(lines: Iterator[Line], header_row: int | None) -> list[Line]:
    """Take the first rows that could be the header."""
    return list(islice((line for line in lines if line.filled and line.number >= (header_row or 0)), HEAD))


def named_cells(line: Line, names: Collection[str]) -> set[tuple[int, str]]:
    return {(index, name) for index, cell in enumerate(line.cells) if (name := loosely(cell[:200])) in names}


def find_header(head: Sequence[Line], names: Collection[str], header_row: int | None) -> Line:
    """The row with the most of the expected names, or else the first that is as full as the table."""
    if header_row is not None:
        return head[0]
    found = [named_cells(line, names) for line in head]
    usual = median_high(len(line.filled) for line in head)
    named = [index for index, cells in enumerate(found) if cells]
    for index in sorted(named, key=lambda index: (-len(found[index]), -len(head[index].filled))):
        if not _is_data(head, found, index, usual):
            return head[index]
    first_named = named[0] if named else len(head) - 1
    return next((line for line in head[:first_named] if len(line.filled) >= usual), head[first_named])


def _is_data(head: Sequence[Line], found: list[set[tuple[int, str]]], index: int, usual: int) -> bool:
    """Whether the expected names in a row are values, such as the status “Draft” or the type “Ticket”."""
    line, names, below = head[index], found[index], head[index + 1 :]
    same_names = [other for other, cells in zip(head, found, strict=True) if cells == names]
    # A title can be a column's name too, so of the rows above only full ones count.
    counted = [other for other in same_names if other.number > line.number or len(other.filled) >= usual]
    if any(other.cells != line.cells for other in counted):
        return True
    above = [
        other
        for other, cells in zip(head[:index], found, strict=False)
        if len(set(other.filled)) >= usual or (cells and len(other.filled) > 1)
    ]
    if not above:
        return False
    if any(_values(above, column) & _values(below, column) for column, _ in names):
        return True
    for column in range(len(line.cells)):
        neighbours = _values([line], column), _values(below[:1] or above[-1:], column)
        if len(names) == 1 and all(any(map(_FIGURE.fullmatch, values)) for values in neighbours):
            return True
    if len(names) > 1 or above[-1].number < line.number - 1:
        return False
    is_common = usual > 1 and {name for _, name in names} <= _COMMON_VALUES
    return is_common or usual > 2 or len(above) > _MOST_DETAILS


def _values(lines: Sequence[Line], column: int) -> set[str]:
    return {line.cells[column].strip() for line in lines if _has(line, column)}


def table_of(lines: Iterator[Line], names: Collection[str], header_row: int | None, *, ragged: bool = False) -> Table:
    """`ragged` rows end at their last value, so one that is longer than the header is no sign of a stray separator."""
    head = head_of(lines, header_row)
    if header_row and (not head or head[0].number != header_row):
        raise Invalid(f"Row {header_row} is empty, so it cannot be the header.", field="header_row")
    if not head:
        raise Invalid("The file is empty.")
    header = Line(0, []) if header_row == 0 else find_header(head, names, header_row)
    if header.problem:
        raise Invalid(f"Row {header.number}: {header.problem}")
    body = [line for line in head if line.number > header.number]
    widest = [header, *body] if ragged or header_row == 0 else [header]
    headings = [fold(cell) for cell in header.cells]
    headings += [""] * (max(len(line.cells) for line in widest) - len(headings))
    used = [index for index, heading in enumerate(headings) if heading or any(_has(line, index) for line in body)]
    check_width(len(used))
    columns = _unique([heading or f"column_{index + 1}" for index, heading in enumerate(headings)])
    table = Table([columns[index] for index in used], _rows(chain(body, lines), header, headings, columns, ragged))
    table.header_row = header.number
    table.headings = dict(zip_longest(columns, header.cells, fillvalue=""))
    table.repeated = {heading for heading, count in Counter(headings).items() if heading and count > 1}
    if header.number > head[0].number:
        table.notes.append(f"The header is row {header.number}; what stands above it is left out.")
    return table


def _has(line: Line, index: int) -> bool:
    return index < len(line.cells) and bool(line.cells[index].strip())


def _unique(headings: list[str]) -> list[str]:
    columns: dict[str, None] = {}
    taken, seen = set(headings), Counter[str]()
    for heading in headings:
        column = heading
        while column in columns or (column != heading and column in taken):
            seen[heading] += 1
            column = f"{heading}_{seen[heading] + 1}"
        columns[column] = None
    return list(columns)


def _rows(lines: Iterator[Line], header: Line, headings: list[str], columns: list[str], ragged: bool) -> Iterator[Row]:
    width, heading_cells = len(columns), header.filled
    named = max((index + 1 for index, heading in enumerate(headings) if heading), default=width)
    for line in lines:
        filled = line.filled
        if not filled:
            continue
        cells, problem = line.cells + [""] * (width - len(line.cells)), line.problem
        values = {
            column: cell
            for column, heading, cell in zip(columns, headings, cells, strict=False)
            if heading or cell.strip()
        }
        if ragged:
            values |= {f"column_{index + 1}": cell for index, cell in enumerate(cells[width:], width) if cell.strip()}
        elif len(cells) > width and any(cell.strip() for cell in cells[named:]):
            problem = (
                "It has more values than the header has columns. Put quotes around a value with a separator in it."
            )
        if filled == heading_cells:
            problem = "It repeats the header."
        elif len(filled) > 1 and _TOTAL.fullmatch(filled[0]) and all(map(_FIGURE.fullmatch, filled[1:])):
            problem = "It looks like a row of totals."
        originals = [line.typed.get(index, cell) for index, cell in enumerate(line.cells)]
        row = Row(line.number, {} if problem else values, problem, cells=originals)
        yield _as_shown(row, line, header, columns) if line.shown and not problem else row


def _as_shown(row: Row, line: Line, header: Line, columns: list[str]) -> Row:
    values, faults = dict(row.values), {}
    for index, shown in line.shown.items():
        column = columns[index] if index < len(columns) else f"column_{index + 1}"
        # A merged heading does not flow into the data, nor a wide cell into a column without a heading.
        if shown.row > header.number and (column in values or not header.number):
            values[column] = shown.text
            if shown.fault:
                faults[column] = shown.fault
    return row._replace(values=values, faults=faults, plain=row.values)
