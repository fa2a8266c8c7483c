"""Routing by pattern."""

import regex

from .routes import LONGEST_ARGUMENT, PATTERN_SECONDS, Route, Triage, Verdict, compiled

HURRIED_SECONDS = 0.002
PATIENCE = 3
"""Timeouts after which a pattern gets only `HURRIED_SECONDS`, so that it cannot hold up a whole batch."""


class Matcher:
    """Tries a classifier's patterns. Use one for each batch of events."""

    def __init__(self, triage: Triage) -> None:
        self._routes = [route for route in triage.routes if route.pattern]
        self._key_pattern = triage.key_pattern
        self._timeouts: dict[str, int] = {}

    def match(self, text: str) -> Verdict | None:
        """The first route whose pattern is in the text. None leaves the event to the model."""
        for route in self._routes:
            try:
                if found := self._search(route.pattern, text):
                    return self._verdict(route, found, text)
            except TimeoutError:
                # It might have matched, so no later route may claim the event.
                return Verdict.unsure(f"The pattern of {route.name} took too long on this event. Simplify it.")
        return None

    def key(self, text: str) -> str:
        try:
            found = self._search(self._key_pattern, text) if self._key_pattern else None
        except TimeoutError:
            return ""
        return _captured(found)

    def _verdict(self, route: Route, found: "regex.Match[str]", text: str) -> Verdict:
        # What a pattern found is in the event already, and may well be part of a word.
        values = {name: value for name, value in found.groupdict().items() if value}
        for argument in route.arguments:
            if argument.name not in values and argument.pattern:
                values[argument.name] = own[0] if (own := self._search(argument.pattern, text)) else ""
            value = values.get(argument.name, "")
            try:
                values[argument.name] = argument.accept(value, value)
            except ValueError as error:
                return Verdict.unsure(f"It matched {route.name}. {error}")
        if any(len(value) > LONGEST_ARGUMENT for value in values.values()):
            return Verdict.unsure(f"It matched {route.name}, with an argument over {LONGEST_ARGUMENT} characters.")
        return Verdict(route.name, {name: value for name, value in values.items() if value})

    def _search(self, pattern: str, text: str) -> "regex.Match[str] | None":
        seconds = PATTERN_SECONDS if self._timeouts.get(pattern, 0) < PATIENCE else HURRIED_SECONDS
        try:
            # Keeping the interpreter's lock is much faster on short texts, and the timeout counts all threads' time.
            return compiled(pattern).search(text, timeout=seconds, concurrent=False)
        except TimeoutError:
            self._timeouts[pattern] = self._timeouts.get(pattern, 0) + 1
            raise


def _captured(found: "regex.Match[str] | None") -> str:
    return next(filter(None, found.groups() or [found[0]]), "") if found else ""
