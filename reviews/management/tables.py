"""The file argument and the options of commands that read a table."""

import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, Any

from django.core.management import CommandError, CommandParser

from reviews.core.tables.table import Options, check_size, quoted

HINTS = {
    "columns": "Use --map COLUMN=TARGET to say where a column goes, or --header-row if the header is another row.",
    "encoding": "Use --encoding NAME.",
    "sheet": "Use --sheet NAME.",
}


def add_file_options(parser: CommandParser) -> None:
    parser.add_argument(
        "--map",
        action="append",
        default=[],
        metavar="COLUMN=TARGET",
        help="send a column to an input, external_id, priority, draft, fields.NAME, metadata or ignore; repeatable",
    )
    parser.add_argument("--header-row", type=int, metavar="N", help="the row with the column names; 0 for none")
    parser.add_argument("--sheet", default="", metavar="NAME", help="of a workbook")
    parser.add_argument("--encoding", default="", metavar="NAME", help="of a text file, such as cp1251")


def file_options(options: dict[str, Any]) -> Options:
    columns = {}
    for pair in filter(None, options["map"]):
        if "=" not in pair:
            raise CommandError(f"--map takes COLUMN=TARGET, such as body=ticket, not {quoted(pair)}.")
        column, _, target = pair.rpartition("=")
        columns[column] = target.strip()
    if (options["header_row"] or 0) < 0:
        raise CommandError("--header-row takes a row's number, or 0 for a file without a header.")
    return Options(
        columns=columns, header_row=options["header_row"], sheet=options["sheet"], encoding=options["encoding"]
    )


@contextmanager
def opened(name: str) -> Iterator[IO[bytes]]:
    """The file, or a copy of a pipe, since readers go through it more than once."""
    with ExitStack() as stack:
        try:
            file: IO[bytes] = sys.stdin.buffer if name == "-" else stack.enter_context(Path(name).open("rb"))
            if not file.seekable():
                source, file = file, stack.enter_context(tempfile.TemporaryFile())
                while chunk := source.read(1 << 20):
                    file.write(chunk)
                    check_size(file.tell())
        except OSError as error:
            raise CommandError(f"Cannot read {name}: {error.strerror}.") from None
        yield file
