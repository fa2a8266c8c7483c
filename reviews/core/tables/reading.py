"""Any file as a table. Its content decides the format, since names are often wrong."""

import io
import re
from collections.abc import Collection
from itertools import chain, islice
from typing import IO

from reviews.core import decoding
from reviews.core.errors import Invalid

from . import delimited, json_rows, own_export
from .table import Options, Table, check_size

SAMPLE_ROWS = 200

_OTHER_FORMATS = {
    b"\xd0\xcf\x11\xe0": "an old Excel file (xls) or a workbook with a password",
    b"\x89PNG": "a picture",
    b"\xff\xd8\xff": "a picture",
    b"%PDF-": "a PDF",
    b"\x1f\x8b": "a compressed file",
    b"{\\rtf": "a rich-text document",
}
_JSON = re.compile(r'\s*(\{\s*"|\[\s*[{\]])')
_MARKUP = re.compile(r"\s*<(\?xml|!doctype|html|table)", re.IGNORECASE)


def read(file: IO[bytes], name: str, names: Collection[str], options: Options) -> Table:
    """`names` are the columns to expect, as `loosely` gives them. The rows are read as they are asked for."""
    table = _read(file, name, names, options)
    table.sample = list(islice(table.rows, SAMPLE_ROWS))
    table.rows = chain(table.sample, table.rows)
    if table.encoding and own_export.is_returned_sheet(table):
        table.rows = map(own_export.unguarded, table.rows)
    return table


def _read(file: IO[bytes], name: str, names: Collection[str], options: Options) -> Table:
    check_size(file.seek(0, io.SEEK_END))
    file.seek(0)
    magic = file.read(8)
    if magic.startswith(b"PK\x03\x04"):
        from . import workbook

        return workbook.read(file, names, options)
    for start, kind in _OTHER_FORMATS.items():
        if magic.startswith(start):
            raise Invalid(f"This is {kind}. Save it as plain CSV, xlsx or JSON.")

    encoding, opening, note = _inspect(file, options.encoding)
    if opening.lstrip().startswith("```"):
        raise Invalid("The file starts with a Markdown code fence. Remove the lines with ```.")
    if _MARKUP.match(opening):
        raise Invalid("This is an HTML or XML document. Save it as plain CSV, xlsx or JSON.")
    if _JSON.match(opening) or (opening.strip() and name.lower().endswith((".json", ".jsonl", ".ndjson"))):
        table = json_rows.read(file, encoding, names)
    else:
        table = delimited.read(file, encoding, names, options.header_row)
        if own_export.is_export(table):
            table.rows, table.exported = map(own_export.restored, table.rows), True
    table.encoding = encoding
    if note and not options.encoding:
        table.notes.insert(0, note)
    return table


def _inspect(file: IO[bytes], asked: str) -> tuple[str, str, str]:
    """An encoding that reads the whole file, how the text opens, and a note on the encoding."""
    file.seek(0)
    content = file.read()
    encoding = asked or decoding.detect(content)
    text = decoding.decode(content, encoding)
    return encoding, text[:4096].removeprefix("\ufeff"), decoding.describe(text, encoding)
