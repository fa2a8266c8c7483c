"""How long a server asks to be left alone. Each vendor says it in a place of its own."""

import re
from collections.abc import Mapping
from typing import Any

from ..outbound import retry_after

LONGEST_WAIT = 86_400
_SECONDS = {"ms": 0.001, "milli": 0.001, "s": 1, "m": 60, "h": 3600}
_PART = r"(\d{1,400}(?:\.\d{1,12})?) ?(ms|milli|s|m|h)[a-z]*"
_ADVICE = re.compile(rf"(?:try again|retry) (?:in|after) ((?:{_PART} ?)+)", re.IGNORECASE)


def requested_wait(headers: Mapping[str, str], details: list[dict[str, Any]], message: str) -> float | None:
    """In seconds: the longest that the headers, Google's error details or the message ask for."""
    durations = [headers.get(name, "") + "ms" for name in ("retry-after-ms", "x-ms-retry-after-ms")]
    durations += [str(detail.get("retryDelay", "")) for detail in details]
    durations += [advice[1] for advice in _ADVICE.finditer(message)]
    for limit in ("requests", "tokens"):
        # The time of the next reset comes with every answer, and matters only for a limit that is used up.
        if headers.get(f"x-ratelimit-remaining-{limit}") == "0":
            durations.append(headers.get(f"x-ratelimit-reset-{limit}", ""))
    waits = [wait for wait in (retry_after(headers), *map(_seconds, durations)) if wait is not None]
    return min(max(waits), LONGEST_WAIT) if waits else None


def _seconds(duration: str) -> float | None:
    """Of a duration such as "53s", "1m12.5s" or "20 seconds"."""
    parts = re.findall(_PART, duration[:500].lower())
    return sum(float(amount) * _SECONDS[unit] for amount, unit in parts) if parts else None
