"""A reply that arrives in pieces: its text for those who watch, and the completion that the pieces add up to."""

import json
import re
from collections.abc import Iterable
from typing import Any

from ..words import storable
from .reasoning import answer_so_far

_LINE_END = re.compile(rb"[\r\n]")
_TEXT_FIELDS = ("content", "refusal", "reasoning_content", "reasoning")


class LiveText:
    """Written by the thread that makes the call, and read by any other."""

    def __init__(self) -> None:
        self.restart()

    def restart(self, *, opens_in_reasoning: bool = False) -> None:
        self.pieces: list[str] = []
        self.opens_in_reasoning = opens_in_reasoning

    def settle(self, text: str) -> None:
        self.pieces, self.opens_in_reasoning = [text], False

    @property
    def text(self) -> str:
        return storable(answer_so_far("".join(self.pieces), opens_in_reasoning=self.opens_in_reasoning))


class Stream:
    """Server-sent events of a chat completion without tools."""

    def __init__(self, live: LiveText) -> None:
        self.live = live
        self.has_begun = False
        self.is_complete = False
        self._fields: dict[str, list[str]] = {name: [] for name in _TEXT_FIELDS} | {"content": live.pieces}
        self._finish_reason: Any = None
        self._usage: Any = None
        self._error: Any = None
        self._rest = bytearray()

    def feed(self, chunk: bytes) -> None:
        first, *others = _LINE_END.split(chunk)
        self._rest += first
        for line in others:
            self._read(bytes(self._rest))
            self._rest = bytearray(line)

    def completion(self, *, unfinished: str = "") -> dict[str, Any]:
        """As the server would have answered in one piece. `unfinished` is the finish reason if it gave none."""
        if self._error:
            return {"error": self._error}
        message = {name: "".join(pieces) for name, pieces in self._fields.items() if pieces}
        choice = {"message": message, "finish_reason": self._finish_reason or unfinished}
        return {"choices": [choice], "usage": self._usage}

    def _read(self, line: bytes) -> None:
        """An event of another shape raises `ValueError`: leaving it out would leave a hole in the draft."""
        name, _, data = line.partition(b":")
        if name not in (b"data", b"error") or not data.strip():
            return
        self.has_begun = True
        if data.strip() == b"[DONE]":
            self.is_complete = True
            return
        try:
            event = json.loads(data)
            self._take({"error": event} if name == b"error" else event)
        except (AttributeError, LookupError, TypeError, RecursionError) as error:
            raise ValueError("The event is no part of a chat completion.") from error

    def _take(self, event: dict[str, Any]) -> None:
        choice = (event.get("choices") or [{}])[0]
        self._error = event.get("error") or choice.get("error") or self._error
        self._usage = event.get("usage") or (event.get("x_groq") or {}).get("usage") or self._usage
        self._finish_reason = choice.get("finish_reason") or self._finish_reason
        self.is_complete = self.is_complete or bool(self._finish_reason or self._error)
        delta = choice.get("delta") or {}
        for name, pieces in self._fields.items():
            if value := delta.get(name):
                pieces += _texts(value)
                # A server that sends reasoning apart keeps it out of the content.
                self.live.opens_in_reasoning &= name == "content"


def _texts(value: Any) -> Iterable[str]:
    return [value] if isinstance(value, str) else [str(part["text"]) for part in value if part["type"] == "text"]
