"""One line of a JSON Lines file."""

import json
import re
from typing import Any

# Some readers of JSON Lines take these for line ends.
_BREAKS = re.compile("[\x85\u2028\u2029]")


def json_line(value: Any) -> str:
    return _BREAKS.sub(lambda found: f"\\u{ord(found[0]):04x}", json.dumps(value, ensure_ascii=False)) + "\n"
