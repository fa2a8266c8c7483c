"""A draft as it is being written, for the page of someone who waits for it."""

from typing import Any

from agents.models.streams import LiveText
from agents.passages import Span
from agents.transcript import Draft
from reviews.core.text import places


class Preview:
    """Of one turn of writing. The threads that call the model add to it, and another reads it."""

    def __init__(self, base: Draft | None) -> None:
        self._base = base
        self._parts: dict[Span | None, LiveText] = {}
        self._places: dict[Span, list[places.Place]] = {}

    def open(self, span: Span | None) -> LiveText:
        """For a passage of the base, or with None for a whole draft."""
        live = self._parts[span] = LiveText()
        return live

    def as_json(self) -> dict[str, Any]:
        parts = self._parts.copy()
        passages = [{"at": self._place(span), "text": parts[span].text} for span in sorted(filter(None, parts))]
        whole = parts[None].text if None in parts else ""
        return {"base": self._base.number if self._base else 0, "passages": passages, "whole": whole}

    def _place(self, span: Span) -> list[places.Place]:
        assert self._base
        if span not in self._places:
            self._places[span] = places.describe(span, self._base.text)
        return self._places[span]
