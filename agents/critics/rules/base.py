"""What every rule has in common, and the kinds of value that rules take."""

import json
from abc import abstractmethod
from collections.abc import Iterable, Iterator
from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from ...faults import LastingFault
from ...fields import FieldName
from ...templates import as_text, checked, is_template, render, requirements
from ...transcript import Finding, Severity
from ...values import Value
from ..base import Case


class Rule(Value):
    """One entry under `rules`. A subclass has a field with the rule's name, which holds its value."""

    message: str = Field("", title="Advice", description="Tells the writer how to fix it, in place of the usual words.")
    severity: Severity = Field("blocking", title="Severity", description="A suggestion causes no rewrite.")
    fields: tuple[FieldName, ...] = Field((), title="Only these fields", description="It is applied to each by itself.")

    @abstractmethod
    def check(self, case: Case) -> Iterator[Finding]: ...

    def templates(self) -> list[str]:
        values = [value for name, value in self if name not in Rule.model_fields]
        entries = [entry for value in values for entry in (value if isinstance(value, tuple) else [value])]
        return [entry for entry in entries if isinstance(entry, str) and is_template(entry)]

    def finding(self, problem: str, fix: str, quote: str = "", replacement: str | None = None) -> Finding:
        advice = self.message or fix
        return Finding(severity=self.severity, problem=problem, quote=quote, fix=advice, replacement=replacement)


def _count(value: Any) -> int | str:
    if isinstance(value, str) and is_template(value):
        return checked(value)
    if not as_text(value).strip().isdecimal():
        raise ValueError("Give a whole number that is not negative, or an input such as {{ limit }}.")
    return int(value)


def _phrases(value: Any) -> tuple[str, ...]:
    entries = value if isinstance(value, list | tuple) else [value]
    if not entries or any(entry is None or not str(entry).strip() for entry in entries):
        raise ValueError("Give one or more phrases, none of them empty.")
    if not all(type(entry) in (str, int) for entry in entries):
        raise ValueError("A phrase must be text. In YAML, put quotes round yes, no and 1.50.")
    return tuple(checked(str(entry)) for entry in entries)


Count = Annotated[int | str, BeforeValidator(_count)]
Phrases = Annotated[tuple[str, ...], BeforeValidator(_phrases)]
OptionalPhrases = Annotated[tuple[str, ...], BeforeValidator(lambda value: _phrases(value) if value else ())]


def count(value: int | str, case: Case) -> int | None:
    """A rule's number for this item. None when it comes from an optional input that is empty."""
    if isinstance(value, int):
        return value
    text = render(value, case.values).strip()
    if not text and not any(requirements(value).values()):
        return None
    if not text.removesuffix(".0").isdecimal():
        raise LastingFault(f"A rule needs a whole number, but {value} gives “{text[:50]}”.")
    return int(text.removesuffix(".0"))


def phrases(entries: Iterable[str], case: Case) -> list[str]:
    """A rule's phrases for this item. An input may hold several, as a list or one on each line."""
    found: list[str] = []
    for entry in entries:
        found += _listed(render(entry, case.values)) if is_template(entry) else [entry]
    return list(dict.fromkeys(phrase.strip() for phrase in found if phrase.strip()))


def _listed(text: str) -> list[str]:
    try:
        value = json.loads(text)
    except ValueError:
        value = None
    return [as_text(each) for each in value] if isinstance(value, list) else text.splitlines()
