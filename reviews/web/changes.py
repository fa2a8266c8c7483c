"""What differs between two versions of an entry, setting by setting."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from agents.values import Value
from reviews.core import yaml_text
from reviews.core.text import diff


class Change(NamedTuple):
    label: str
    pieces: list[tuple[str, str]]
    """Text, each after what happened to it: `same`, `del` or `ins`."""


def changes(old: Value, new: Value) -> list[Change]:
    before, after = _texts(old), _texts(new)
    fields = type(old).model_fields | type(new).model_fields
    return [
        Change(field.title or key.capitalize(), list(_pieces(before.get(key, ""), after.get(key, ""))))
        for key, field in fields.items()
        if before.get(key, "") != after.get(key, "")
    ]


def _texts(spec: Value) -> dict[str, str]:
    # A list shows its entries without their defaults, but a setting that is back at its default still shows that.
    values = spec.model_dump(mode="json") | spec.model_dump(mode="json", exclude_defaults=True)
    return {key: _text(value) for key, value in values.items()}


def _text(value: Any) -> str:
    if isinstance(value, bool):
        return "on" if value else "off"
    if isinstance(value, list | dict):
        return yaml_text.dump(value).rstrip() if value else ""
    return "" if value is None else str(value)


def _pieces(old: str, new: str) -> Iterator[tuple[str, str]]:
    for was, now in diff.shortened(diff.changes(old, new)):
        if was == now:
            yield "same", was
        else:
            yield from (piece for piece in (("del", was), ("ins", now)) if piece[1])
