"""CSV and TSV."""

import csv
import io
import re
from collections.abc import Collection, Iterable, Iterator
from itertools import count, islice
from typing import IO

from reviews.core import limits
from reviews.core.decoding import text_of
from reviews.core.errors import Invalid

from .grid import Line, find_header, head_of, named_cells, table_of
from .table import MAX_ROWS, Table, check_length

SEPARATORS = ",;\t|"
NO_SEPARATOR = "\uffff"
"""Not a character, so that the commas in a file of one column stay in its values."""
SAMPLE = 200_000

_SEPARATOR_LINE = re.compile(r'"?sep=([^"\r\n])"?[\r\n]', re.IGNORECASE)
_MEND_QUOTES = 'Put quotes around the whole value, and write each quote inside it as "".'

# The limit is the whole process's. It is above ours, so that a long value is refused by its row.
csv.field_size_limit(max(csv.field_size_limit(), 10 * limits.TEXT))


def read(file: IO[bytes], encoding: str, names: Collection[str], header_row: int | None) -> Table:
    with text_of(file, encoding) as text:
        sample = text.read(SAMPLE)
    declared = _SEPARATOR_LINE.match(sample)
    separator, padded = _dialect(sample, declared[1] if declared else SEPARATORS, names, header_row)

    def lines() -> Iterator[Line]:
        with text_of(file, encoding) as text:
            if declared:
                text.readline()
            yield from _lines(text, separator, padded)

    # Counting takes a tenth of the time that checking does, and a file with fewer lines needs no count.
    if _line_count(file, encoding) > MAX_ROWS:
        header = table_of(lines(), names, header_row).header_row
        body = (line for line in lines() if line.number > header and "".join(line.cells).strip())
        check_length(sum(1 for _ in islice(body, MAX_ROWS + 1)))
    return table_of(lines(), names, header_row)


def _line_count(file: IO[bytes], encoding: str) -> int:
    with text_of(file, encoding) as text:
        return sum(1 for _ in islice(text, MAX_ROWS + 1))


def _dialect(sample: str, separators: str, names: Collection[str], header_row: int | None) -> tuple[str, bool]:
    """The separator that gives the best header and the evenest rows, and whether a space follows it."""
    text = io.StringIO(sample, newline="").readlines()[bool(_SEPARATOR_LINE.match(sample)) :]
    best, dialect = (-1, 0.0, 0), (separators[0], False)
    for separator in separators:
        rows = enumerate(csv.reader(text, delimiter=separator), 1)
        head = head_of((Line(*row) for row in rows), header_row)
        if not head:
            continue
        header = find_header(head, names, header_row)
        width, body = len(header.cells), [line for line in head if line.number >= header.number]
        evenness = sum(len(line.cells) == width for line in body) / len(head) if width > 1 else 0
        if header_row == 0 and evenness < 1:
            width, evenness = 1, 0
        score = (len(named_cells(header, names)), evenness, width)
        if score > best:
            padded = (
                width > 1 and all(cell.startswith(" ") for cell in header.cells[1:] if cell) and any(header.cells[1:])
            )
            best, dialect = score, (separator if width > 1 else NO_SEPARATOR, padded)
    return dialect


def _lines(text: Iterable[str], separator: str, padded: bool) -> Iterator[Line]:
    raw: list[str] = []

    def remembered() -> Iterator[str]:
        for line in text:
            raw.append(line)
            # DOS programs end a file with Ctrl-Z.
            yield "" if line == "\x1a" else line
        raw.append("")

    reader = csv.reader(remembered(), delimiter=separator, skipinitialspace=padded, strict=True)
    for number in count(1):
        raw.clear()
        try:
            yield Line(number, next(reader))
        except StopIteration:
            return
        except csv.Error:
            if _has_overlong_value(raw, separator, padded):
                raise Invalid(f"Row {number} has a value of more than {limits.TEXT:,} characters.") from None
            if len(raw) > 1:
                # Where this row ends, and so where the next begins, cannot be known.
                raise Invalid(f"Row {number} opens a quote that is not closed properly. {_MEND_QUOTES}") from None
            # Files with tabs or one column are often written without quoting, so the quote is part of the text.
            literal = separator in ("\t", NO_SEPARATOR)
            problem = "" if literal else f"Text follows a closing quote. {_MEND_QUOTES}"
            yield Line(number, raw[0].rstrip("\r\n").split(separator), problem)


def _has_overlong_value(lines: list[str], separator: str, padded: bool) -> bool:
    """`csv.Error` has no code. A reader that is not strict forgives bad quoting, so it fails only at the size limit."""
    try:
        next(csv.reader(lines, delimiter=separator, skipinitialspace=padded))
    except csv.Error:
        return True
    return False
