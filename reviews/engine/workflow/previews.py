"""A draft as it is being written, for the page of someone who waits for it."""

from contextlib import suppress
from typing import Any

from pydantic_core import from_json

from agents.fields import text_of
from agents.models.streams import LiveText
from agents.passages import Region
from agents.writers.base import Assignment
from reviews.core.text import places


class Preview:
    """Of one turn of writing. The threads that call the model add to it, and another reads it."""

    def __init__(self, assignment: Assignment) -> None:
        self._base = assignment.base
        self._assignment = assignment
        self._parts: dict[Region | None, LiveText] = {}
        self._anchors: dict[Region, places.Anchor] = {}

    def open(self, region: Region | None) -> LiveText:
        """For a passage of the base, or with None for a whole draft or whole fields."""
        live = self._parts[region] = LiveText()
        return live

    def as_json(self) -> dict[str, Any]:
        parts = self._parts.copy()
        passages = [{"at": self._anchor(each), "text": parts[each].text} for each in sorted(filter(None, parts))]
        whole = parts[None].text if None in parts else ""
        if self._assignment.shape.fields:
            values = _so_far(whole)
            texts = [(each, text_of(values[each.name])) for each in self._assignment.wanted if each.name in values]
            if self._base:
                passages += [{"at": places.whole_field(field.name), "text": text} for field, text in texts]
            whole = "" if self._base else "\n\n".join(f"{field.title}\n{text}" for field, text in texts)
        return {"base": self._base.number if self._base else 0, "passages": passages, "whole": whole}

    def _anchor(self, region: Region) -> places.Anchor:
        assert self._base
        if region not in self._anchors:
            self._anchors[region] = places.anchor(region, self._base.parts)
        return self._anchors[region]


def _so_far(reply: str) -> dict[str, Any]:
    with suppress(ValueError):
        return from_json(reply[reply.index("{") :], allow_partial="trailing-strings")
    return {}
