"""One line of a file."""

import csv
import io
import json
import re
from collections.abc import Iterable
from typing import Any

from reviews.core.tables.own_export import cell_of

# Some readers of JSON Lines take these for line ends.
_BREAKS = re.compile("[\x85\u2028\u2029]")


def json_line(value: Any) -> str:
    return _BREAKS.sub(lambda found: f"\\u{ord(found[0]):04x}", json.dumps(value, ensure_ascii=False)) + "\n"


def csv_line(values: Iterable[Any]) -> str:
    line = io.StringIO()
    csv.writer(line, quoting=csv.QUOTE_ALL).writerow(map(cell_of, values))
    return line.getvalue()
