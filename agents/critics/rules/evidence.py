"""Rules that check a draft's facts."""

from collections.abc import Iterator
from typing import Annotated, Any, Literal, get_args

from pydantic import BeforeValidator, Field

from ...facts.calculator import show
from ...facts.equations import equations
from ...facts.mentions import MentionKind, facts, mentions
from ...templates import as_text
from ...transcript import Finding
from ..base import Case
from .base import OptionalPhrases, Rule, phrases

_NAMES: dict[MentionKind, str] = {"numbers": "number", "dates": "date or time", "urls": "link", "emails": "address"}


class Arithmetic(Rule):
    arithmetic: Literal[True] = Field(title="Arithmetic", description="Recompute each equation that the draft states.")

    def check(self, case: Case) -> Iterator[Finding]:
        for equation in equations(case.draft.text):
            if not equation.holds:
                problem = f"{equation.left} is {show(equation.value)}, not {equation.right}."
                yield self.finding(problem, "Correct it, and every figure that follows from it.", equation.text)


def _kinds(value: Any) -> Any:
    kinds = value if isinstance(value, list | tuple) else [value]
    if value is not True and not (kinds and all(kind in get_args(MentionKind) for kind in kinds)):
        raise ValueError(f"Give true, or some of: {', '.join(_NAMES)}.")
    return value is True or tuple(kinds)


class Grounded(Rule):
    grounded: Annotated[Literal[True] | tuple[MentionKind, ...], BeforeValidator(_kinds)] = Field(
        title="Grounded", description="Numbers, dates, links and addresses must come from the inputs or references."
    )
    allow: OptionalPhrases = Field((), title="Also allowed", description="Figures and addresses that need no source.")

    def check(self, case: Case) -> Iterator[Finding]:
        sources = [
            case.system,
            case.task,
            *_leaves(case.inputs),
            *(comment.text for comment in case.comments),
            *(text for document in case.references.documents for text in (document.title, document.text)),
            *phrases(self.allow, case),
            # The result of a sum that the draft shows, and that is right, needs no other source.
            *(equation.right for equation in equations(case.draft.text) if equation.holds),
        ]
        known = frozenset().union(*map(facts, sources))
        for mention in mentions(case.draft.text):
            if (self.grounded is True or mention.kind in self.grounded) and not mention.is_in(known):
                problem = f"The {_NAMES[mention.kind]} {mention.text} is not in the inputs or the references."
                yield self.finding(problem, "Use only what the sources give, or leave it out.", mention.text)


def _leaves(value: Any) -> Iterator[str]:
    if isinstance(value, dict | list | tuple):
        for each in value.values() if isinstance(value, dict) else value:
            yield from _leaves(each)
    else:
        yield as_text(value)
