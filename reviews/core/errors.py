"""Refusals. Pages, the API and commands each show them in their own way; none changes anything."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple, Self

from agents.values import validation_message


class Problem(NamedTuple):
    field: str
    """A path such as `inputs.ticket` or `critics[1].prompt`; empty when no one field is at fault."""
    message: str

    def __str__(self) -> str:
        return f"{self.field}: {self.message}" if self.field else self.message


class Refused(Exception):
    status = 400
    code = "bad_request"

    def __init__(self, message: str, *, field: str = "", more: Sequence[Problem] = ()) -> None:
        self.message, self.field = message, field
        self.problems = [Problem(field, message), *more]
        super().__init__(" ".join(map(str, self.problems)))

    @classmethod
    def of(cls, problems: Sequence[Problem]) -> Self:
        return cls(problems[0].message, field=problems[0].field, more=problems[1:])

    def under(self, prefix: str) -> Self:
        """The same refusal, with each field placed inside `prefix`."""
        return self.of([Problem(path([prefix, field]), message) for field, message in self.problems])


class Forbidden(Refused):
    status, code = 403, "forbidden"


class NotFound(Refused):
    status, code = 404, "not_found"


class Conflict(Refused):
    status, code = 409, "conflict"


class Invalid(Refused):
    status, code = 422, "invalid"


class FailsChecks(Invalid):
    """An edit fails a blocking check. The reviewer may approve it all the same, by saying so."""

    code = "fails_checks"


class Missing(Invalid):
    """Each field that it names needs a value and has none."""


def problem_from(detail: Any) -> Problem:
    """One of pydantic's error details, in plain words."""
    plain = {"missing": "This is required.", "extra_forbidden": "This key is not known. Is it misspelt?"}
    message = plain.get(detail["type"]) or validation_message(detail)
    return Problem(path(detail["loc"]), message if message.endswith((".", "?")) else f"{message}.")


def path(parts: Iterable[str | int]) -> str:
    joined = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in parts if part != "")
    # A key is the user's text, and must be printable whatever it holds.
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in joined.removeprefix(".")[:200])
