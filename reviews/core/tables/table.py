"""What every reader takes and gives. docs/files.md states the limits."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from agents.values import Value
from reviews.core.errors import Invalid

MAX_BYTES = 100_000_000
MAX_UNPACKED_BYTES = 400_000_000
MAX_ROWS = 250_000
MAX_COLUMNS = 500

HALF_CHARACTERS = "The file has halves of characters, such as an emoji that was cut. Each is read as “\ufffd”."


class Options(Value):
    """What a person says about a file. Whatever is left out is worked out from it."""

    encoding: str = ""
    sheet: str = ""
    header_row: int | None = None
    """0 when the file has no header."""
    columns: dict[str, str] = {}
    """Where a column goes, by its name."""
    earlier: dict[str, str] = {}
    """The same, as chosen for another file or another reading of this one. Those that still fit are used."""


Cell = str | bool | int | float | list[Any]
"""As the file has it. A workbook's number or date is a list: its text, its number and its number format."""


class Row(NamedTuple):
    number: int
    """As a spreadsheet shows it; in JSON Lines the line, and in JSON the place in the list."""
    values: dict[str, Any]
    problem: str = ""
    """Why it could not be read."""
    faults: dict[str, str] = {}
    """What is wrong with single cells, by column. It matters only where the column is used."""
    plain: dict[str, Any] | None = None
    """Where they differ from `values`: the cells as stored, with no currency added, merge filled or escape undone."""
    cells: list[Cell] | None = None
    """By position, whatever is wrong with the row. None in JSON."""


@dataclass
class Table:
    columns: list[str]
    rows: Iterator[Row]
    headings: dict[str, str] = field(default_factory=dict)
    """The header's cells as they are spelt, by column and in order, the empty ones too. JSON has none."""
    repeated: set[str] = field(default_factory=set)
    """Columns whose heading stands more than once. The later ones have a number added."""
    notes: list[str] = field(default_factory=list)
    """What the reader assumed, for the person to confirm."""
    encoding: str = ""
    """Empty for a workbook."""
    header_row: int = 0
    nested: dict[str, tuple[str, ...]] = field(default_factory=dict)
    """The columns that are keys inside a JSON object, each with the keys that lead to it."""
    sample: list[Row] = field(default_factory=list)
    """The first rows, which `rows` gives too."""
    exported: bool = False
    """Whether Redraft's own export wrote it."""

    def value(self, row: Row, column: str) -> Any:
        value: Any = row.values
        for key in self.nested.get(column) or (column,):
            value = value.get(key) if isinstance(value, dict) else None
        return value


def fold(heading: str) -> str:
    """A heading as a name: “ External ID ” is `external_id`."""
    plain = unicodedata.normalize("NFKC", heading).replace("\ufeff", "").replace("\u200b", "")
    return "_".join(plain.lower().split())


def loosely(name: str) -> str:
    """What is left of a name when case, spaces and punctuation do not count."""
    return re.sub(r"[\s_.:*#-]+", "", fold(name))


def quoted(text: str) -> str:
    """A user's text inside a message: short, printable and on one line."""
    shown = "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text[:40])
    return f"“{shown}{'…' if len(text) > 40 else ''}”"


def listed(names: list[str], most: int = 8) -> str:
    more = f" and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(map(quoted, names[:most])) + more


def error_in_cell(text: str) -> str:
    return f"It shows the error {quoted(text)}. Mend its formula."


def check_size(size: int) -> None:
    if size > MAX_BYTES:
        raise Invalid(f"The file is larger than the limit of {MAX_BYTES // 1_000_000} MB. Split it.")


def check_length(rows: int) -> None:
    if rows > MAX_ROWS:
        raise Invalid(f"The file has more than the limit of {MAX_ROWS:,} rows. Split it.")


def check_width(columns: int) -> None:
    if columns > MAX_COLUMNS:
        raise Invalid(f"The file has more than {MAX_COLUMNS} columns. Remove those that are not needed.")
