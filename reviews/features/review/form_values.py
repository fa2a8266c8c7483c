"""Reading single values that the review screen sends."""

import hashlib
from collections.abc import Mapping
from datetime import UTC, datetime
from typing import Any

from reviews.core.errors import Invalid

MAX_DIGITS = 9
"""Any number of this length fits an integer column."""


def fingerprint(text: str) -> str:
    """Stands for a text in a form, which then need not carry it twice."""
    return hashlib.sha256(text.encode()).hexdigest()[:16] if text else ""


def read_number(data: Mapping[str, Any], name: str, default: int | None = None) -> int:
    value = data.get(name, "")
    if value.isascii() and value.isdecimal() and len(value) <= MAX_DIGITS:
        return int(value)
    if default is None:
        raise Invalid("The page did not say which draft you mean. Reload it.", field=name)
    return default


def read_opened_at(data: Mapping[str, Any]) -> datetime | None:
    """When the page first showed this draft."""
    try:
        return datetime.fromisoformat(data.get("opened", "")).astimezone(UTC)
    except (ValueError, OverflowError):
        return None
