"""What may be stored. docs/api.md states these limits."""

import math
import re
from typing import Any

from .errors import Invalid, path

TEXT = 1_000_000
"""Characters in a draft, or in all of an item's inputs together."""
COMMENT = 20_000
METADATA = 100_000
EXTERNAL_ID = 255
PRIORITY = 1000
DEPTH = 32

_UNSTORABLE = re.compile("[\0\ud800-\udfff]")


def is_storable(text: str) -> bool:
    return not _UNSTORABLE.search(text)


def check(value: Any, *, field: str, limit: int = TEXT) -> None:
    """Refuse text or JSON that is too large or that a database cannot hold exactly."""
    size = _measure(value, [field])
    if size > limit:
        raise Invalid(f"This has {size:,} characters; the limit is {limit:,}.", field=field)


def _measure(value: Any, place: list[str | int]) -> int:
    if len(place) > DEPTH:
        raise Invalid(f"This is nested more than {DEPTH} levels deep.", field=path(place[:2]))
    match value:
        case str():
            if found := _UNSTORABLE.search(value):
                raise Invalid(f"The character U+{ord(found[0]):04X} cannot be stored. Remove it.", field=path(place))
            return len(value)
        case dict():
            return sum(_measure(k, place) + _measure(v, [*place, str(k)]) for k, v in value.items())
        case list() | tuple():
            return sum(1 + _measure(element, [*place, index]) for index, element in enumerate(value))
        case float() if not math.isfinite(value):
            raise Invalid("This is not a finite number.", field=path(place))
    return 1
