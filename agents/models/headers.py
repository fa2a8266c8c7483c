"""Headers that a provider wants with every request. Any of them may be a secret, so no message quotes a value."""

import re
from collections.abc import Mapping

MOST_HEADERS = 20
LONGEST_VALUE = 8000
_NAME = re.compile(r"[A-Za-z0-9_.-]{1,100}")
_RESERVED = {"host", "connection", "content-length", "content-type", "transfer-encoding", "accept-encoding", "upgrade"}


def check_headers(headers: Mapping[str, str]) -> dict[str, str]:
    """The headers without surrounding spaces, or a `ValueError` that says what is wrong."""
    if len(headers) > MOST_HEADERS:
        raise ValueError(f"Give at most {MOST_HEADERS} headers.")
    checked: dict[str, str] = {}
    for name, value in headers.items():
        name, value = name.strip(), value.strip()
        if not _NAME.fullmatch(name):
            raise ValueError("A header's name has only letters, digits and hyphens, such as X-Workspace.")
        if name.lower() in _RESERVED:
            raise ValueError(f"Redraft sets the header {name} itself. Leave it out.")
        if name.lower() in map(str.lower, checked):
            raise ValueError(f"The header {name} is given twice.")
        if not (value.isascii() and value.isprintable() and 0 < len(value) <= LONGEST_VALUE):
            raise ValueError(f"The header {name} needs one line of up to {LONGEST_VALUE:,} plain ASCII characters.")
        checked[name] = value
    return checked
