"""Rules that check a draft's facts."""

from collections.abc import Hashable, Iterable, Iterator
from functools import lru_cache
from typing import Annotated, Any, Literal, get_args

from pydantic import BeforeValidator, Field

from ...facts.calculator import show
from ...facts.equations import Equation, equations
from ...facts.mentions import MentionKind, facts, mentions
from ...reading import Reading, read
from ...references import Document
from ...templates import as_text
from ...transcript import Content, Finding
from ..base import Case
from .base import OptionalPhrases, Rule, phrases

_NAMES: dict[MentionKind, str] = {"numbers": "number", "dates": "date or time", "urls": "link", "emails": "address"}


class Arithmetic(Rule):
    arithmetic: Literal[True] = Field(title="Arithmetic", description="Recompute each equation that the draft states.")

    def check(self, case: Case) -> Iterator[Finding]:
        for equation in _equations(case):
            if not equation.holds:
                problem = f"{equation.left} is {show(equation.value)}, not {equation.right}."
                advice = "Correct it, and every figure that follows from it."
                yield self.finding(problem, advice, equation.text, _corrected(equation))


def _corrected(equation: Equation) -> str | None:
    """Only a plain whole number is put right, since any other would need a choice of rounding and separators."""
    lead, figure, _ = equation.text.rpartition(equation.right)
    is_plain = figure.isdecimal() and equation.value.denominator == 1 and equation.value >= 0
    return f"{lead}{show(equation.value)}" if is_plain else None


def _kinds(value: Any) -> Any:
    kinds = value if isinstance(value, list | tuple) else [value]
    if not kinds:
        raise ValueError("Choose at least one kind of fact to check.")
    if value is not True and not all(kind in get_args(MentionKind) for kind in kinds):
        raise ValueError(f"Give true, or some of: {', '.join(_NAMES)}.")
    return value is True or tuple(kinds)


class Grounded(Rule):
    grounded: Annotated[Literal[True] | tuple[MentionKind, ...], BeforeValidator(_kinds)] = Field(
        title="Grounded", description="Numbers, dates, links and addresses must come from the inputs or references."
    )
    allow: OptionalPhrases = Field((), title="Also allowed", description="Figures and addresses that need no source.")

    def check(self, case: Case) -> Iterator[Finding]:
        kinds = _NAMES if self.grounded is True else self.grounded
        stated = {mention.text: mention for mention in mentions(_statements(case)) if mention.kind in kinds}
        known = known_facts(case, *phrases(self.allow, case)) if stated else frozenset()
        for mention in stated.values():
            if not mention.is_in(known):
                problem = f"The {_NAMES[mention.kind]} {mention.text} is not in the inputs or the references."
                yield self.finding(problem, "Use only what the sources give, or leave it out.", mention.text)


def _statements(case: Case) -> str:
    """Without number fields that are 0. That says "none", as in a refund of nothing, and needs no source."""
    if fields := case.draft.fields:
        stated = Content.of_fields({name: value for name, value in fields.items() if value != 0})
        return read(stated.text, case.format).statements
    field = case.shape.field(case.field)
    is_zero = field and field.type == "number" and case.draft.text in ("0", "0.0")
    return "" if is_zero else case.reading.statements


def own_sources(case: Case) -> tuple[str, ...]:
    """What the writer was told about this item. Examples are never among those."""
    return case.system, case.task, *leaves(case.inputs), *(comment.text for comment in case.comments)


def known_facts(case: Case, *more: str) -> frozenset[Hashable]:
    """What the references and the item's own sources give."""
    given = own_sources(case) + more
    # The result of a sum that the draft shows, and that is right, needs no other source.
    results = [equation.right for equation in _equations(case) if equation.holds]
    return _facts_in_references(case.references.documents) | _facts_in_item(given) | _facts_in(results)


def _facts_in(sources: Iterable[str]) -> frozenset[Hashable]:
    # The task repeats the inputs, and references repeat each other. No fact spans lines, so each is read once.
    lines = dict.fromkeys(line for source in sources for line in source.splitlines())
    return facts("\n".join(lines))


_facts_in_item = lru_cache(maxsize=8)(_facts_in)


@lru_cache(maxsize=32)
def _facts_in_references(documents: tuple[Document, ...]) -> frozenset[Hashable]:
    """One entry for all of a pipeline's references, so that no number of them can overflow the cache."""
    return _facts_in(text for document in documents for text in (document.title, *leaves(document.text)))


def _equations(case: Case) -> Iterator[Equation]:
    # With the marks left in: `equations` tells a product from emphasis, and passes over code.
    return equations("\n".join(case.reading.values))


def leaves(value: Any) -> Iterator[str]:
    if isinstance(value, dict | list | tuple):
        for each in value.values() if isinstance(value, dict) else value:
            yield from leaves(each)
    else:
        yield from Reading(as_text(value), "text").values
