"""Excel workbooks, with each cell as the text that was typed into it."""

import re
import warnings
import zipfile
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from typing import IO, Any

import openpyxl
from openpyxl.utils.escape import unescape

from reviews.core.errors import Invalid, Refused

from .grid import Line, find_header, head_of, named_cells, table_of
from .table import MAX_UNPACKED_BYTES, Options, Table, listed, quoted

LAST_ROW = 1_048_576

# It warns of styles and extensions that it would drop on saving, and nothing is saved here.
warnings.filterwarnings("ignore", module="openpyxl")

_DECORATION = re.compile(r'"[^"]*"|\[[^\]]*\]|[_*\\].')
_DIGIT_MASK = re.compile(r"0+(\\?[- ]0+)*")


def read(file: IO[bytes], names: Collection[str], options: Options) -> Table:
    with _readable():
        if sum(entry.file_size for entry in zipfile.ZipFile(file).infolist()) > MAX_UNPACKED_BYTES:
            raise Invalid(f"The workbook unpacks to more than {MAX_UNPACKED_BYTES // 1_000_000} MB. Save it as CSV.")
        book = openpyxl.load_workbook(file, read_only=True, data_only=True, keep_links=False)
    sheets = {sheet.title: sheet for sheet in book.worksheets}
    title = options.sheet or _choose(sheets, names, options.header_row)
    if title not in sheets:
        raise Invalid(f"There is no sheet {quoted(title)}. The workbook has {listed(list(sheets))}.", field="sheet")
    table = table_of(_lines(sheets[title]), names, options.header_row, ragged=True)
    if len(sheets) > 1:
        table.notes.insert(0, f"Only the sheet {quoted(title)} is read.")
    return table


def _choose(sheets: dict[str, Any], names: Collection[str], header_row: int | None) -> str:
    """The one visible sheet with data, or the one among them that has an expected column."""
    heads = {
        title: head_of(_lines(sheet), header_row) for title, sheet in sheets.items() if sheet.sheet_state == "visible"
    }
    filled = [title for title, head in heads.items() if head]
    fitting = [title for title in filled if named_cells(find_header(heads[title], names, header_row), names)]
    if not filled:
        raise Invalid("The workbook is empty.")
    titles = fitting or filled
    if len(titles) > 1:
        raise Invalid(f"The workbook has several sheets with data: {listed(titles)}. Name one.", field="sheet")
    return titles[0]


@contextmanager
def _readable() -> Iterator[None]:
    try:
        yield
    except Refused:
        raise
    except Exception:  # A damaged archive raises whatever its zip, XML or number parser does.
        raise Invalid("This is not a readable xlsx workbook. Save it again as xlsx or CSV.") from None


def _lines(sheet: Any) -> Iterator[Line]:
    # Many programs state a wrong size, which would cut rows off.
    sheet.reset_dimensions()
    with _readable():
        for number, cells in zip(range(1, LAST_ROW + 1), sheet.iter_rows(), strict=False):
            texts = [_text(cell) for cell in cells]
            while texts and not texts[-1]:
                texts.pop()
            yield Line(number, texts)


def _text(cell: Any) -> str:
    value = cell.value
    match value:
        case None:
            return ""
        case str():
            return unescape(value) if "_x" in value else value
        case bool():
            return str(value).upper()
        case int() | float():
            return _number(value, cell.number_format or "")
        case datetime() if value.time() == time() and "h" not in cell.number_format.lower():
            return value.date().isoformat()
        case datetime():
            return value.isoformat(" ", _precision(value, cell.number_format))
        case time():
            return value.isoformat(_precision(value, cell.number_format))
        case date():
            return value.isoformat()
        case timedelta():
            minutes, seconds = divmod(round(abs(value.total_seconds())), 60)
            return f"{'-' * (value.days < 0)}{minutes // 60}:{minutes % 60:02}:{seconds:02}"
    return str(value)


def _precision(value: datetime | time, style: str) -> str:
    return "seconds" if value.second or "s" in style.lower() else "minutes"


def _number(value: float, style: str) -> str:
    """Zeros and a percent sign that the cell's format shows are kept. No digit is rounded away."""
    # A spreadsheet keeps 15 digits; any after those are the noise of binary fractions.
    number = Decimal(value if isinstance(value, int) else f"{value:.15g}")
    if _DIGIT_MASK.fullmatch(style) and number >= 0 and number == int(number):
        digits = list(str(int(number)).zfill(style.count("0")))
        shown = [digits.pop() if mark == "0" else mark for mark in reversed(style.replace("\\", ""))]
        return "".join([*digits, *reversed(shown)])
    style = _DECORATION.sub("", style).split(";")[0]
    percent = "%" if "%" in style else ""
    whole, _, fraction = f"{number.scaleb(2) if percent else number:f}".partition(".")
    places = 0 if "E" in style.upper() else style.partition(".")[2].count("0")
    fraction = fraction.rstrip("0").ljust(places, "0")
    return f"{whole}.{fraction}{percent}" if fraction else f"{whole}{percent}"
