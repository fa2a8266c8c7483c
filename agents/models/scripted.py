"""A model that says what it is told to, for tests and examples."""

import threading
from collections.abc import Callable

from ..templates import as_text
from .base import Reply, Request
from .tokens import estimate_tokens

Line = str | Reply | Exception | Callable[[Request], str | Reply]


class ScriptedModel:
    """Gives its replies in order, and repeats the last. An exception is raised; a function is given the request."""

    name = "scripted"

    def __init__(self, first: Line, *more: Line) -> None:
        self.requests: list[Request] = []
        self._lines = (first, *more)
        self._lock = threading.Lock()

    def complete(self, request: Request) -> Reply:
        with self._lock:
            line = self._lines[min(len(self.requests), len(self._lines) - 1)]
            self.requests.append(request)
        if isinstance(line, Exception):
            raise line
        reply = line(request) if callable(line) else line
        if isinstance(reply, Reply):
            return reply
        prompt = "".join(as_text(message.get("content")) for message in request.messages)
        return Reply(reply, input_tokens=estimate_tokens(prompt), output_tokens=estimate_tokens(reply))
