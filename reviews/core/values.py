"""JSON values, such as an item's inputs, read as text."""

import json
import re
from collections.abc import Iterator
from typing import Any


def is_blank(value: Any) -> bool:
    return value is None or (isinstance(value, str) and not value.strip())


def canonical_text(value: Any) -> str:
    """A string as it is, and any other value as JSON with sorted keys.

    Stored fingerprints of imported rows and examples are hashes of this text, so it must never change. For a prompt or
    a title, use `agents.templates.as_text`, which keeps the order of keys and gives nothing for null.
    """
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, sort_keys=True)


def leaves(value: Any) -> Iterator[str]:
    """The text and numbers inside a JSON value, without its keys."""
    if isinstance(value, dict | list):
        for each in value.values() if isinstance(value, dict) else value:
            yield from leaves(each)
    elif value is not None:
        yield value if isinstance(value, str) else json.dumps(value)


def steps_of(path: str) -> list[str]:
    return re.findall(r"[^.\[\]]+", path)


def at_path(value: Any, path: str) -> Any:
    """What `ticket.subject`, `messages[0].text` or `messages.last.text` names, or None."""
    for step in steps_of(path):
        if isinstance(value, list):
            index = {"first": "0", "last": str(len(value) - 1)}.get(step, step)
            value = value[int(index)] if index.isdecimal() and int(index) < len(value) else None
        else:
            value = value.get(step) if isinstance(value, dict) else None
    return value


def normalize_newlines(text: str) -> str:
    """Line feeds only, as a text area holds them. A form sends CRLF, whatever the text had."""
    return text.replace("\r\n", "\n").replace("\r", "\n")
