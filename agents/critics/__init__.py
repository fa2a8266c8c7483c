"""The kinds of critic, and the one way to run any of them."""

import logging
from functools import cache
from typing import Any

from ..context import Context
from ..faults import LastingFault, PassingFault, Postponed, ProviderFault
from ..passages import LONGEST_LOOSE_QUOTE
from ..reading import read
from ..transcript import Critique, Finding
from ..values import parse_kind
from ..words import find_phrase, storable, storable_json
from .base import Case, CriticSpec
from .code import CodeCritic
from .consensus import ConsensusCritic
from .http import HttpCritic
from .llm import LlmCritic
from .rules import RulesCritic

logger = logging.getLogger(__name__)

KINDS: dict[str, type[CriticSpec]] = {
    "llm": LlmCritic,
    "rules": RulesCritic,
    "code": CodeCritic,
    "consensus": ConsensusCritic,
    "http": HttpCritic,
}


def parse_critic(data: Any) -> CriticSpec:
    """A critic from its entry in the config file. A `ValidationError` locates the field at fault."""
    return data if isinstance(data, CriticSpec) else parse_kind(KINDS, data)


def run_critic(spec: CriticSpec, case: Case, context: Context) -> Critique:
    """Check a draft. Only faults that the host can wait out are raised; any other is the outcome `error`."""
    try:
        checked = storable_json(spec.check(spec.view(case), context).model_dump())
        return _settle(spec, Critique.model_validate(checked), case)
    except (PassingFault, ProviderFault, Postponed):
        raise
    except LastingFault as fault:
        return spec.error(storable(str(fault)))
    except Exception as error:
        logger.exception("The critic %s broke", spec.slug)
        return spec.error(f"The critic broke with {type(error).__name__}. The log has the details.")


def _settle(spec: CriticSpec, critique: Critique, case: Case) -> Critique:
    """Derive the outcome from the findings, whatever the critic claims."""
    if critique.outcome == "error":
        return critique
    if critique.outcome == "fail" and not critique.blocking:
        raise LastingFault("The critic failed the draft without saying why.")
    text = _plain(case.draft.full_text)

    @cache
    def text_as_read() -> str:
        return _plain("\n".join(part for view in case.reading.views() for part in view))

    def is_in_draft(quote: str) -> bool:
        return _plain(quote) in text or _plain(quote) in text_as_read()

    def settled(finding: Finding) -> Finding:
        severity = finding.severity if spec.blocking else "suggestion"
        return finding.model_copy(update={"severity": severity, "quote_found": is_in_draft(finding.quote)})

    parts = {name: part for name, part in case.draft.parts.items() if name}
    placed = (
        finding.model_copy(update={"field": name})
        for finding in map(settled, critique.findings)
        for name in _fields_of(finding, parts, spec) or [""]
    )
    findings = {finding.id: finding for finding in placed}
    return spec.critique(
        findings.values(), weakest_point=critique.weakest_point, score=critique.score, evidence=critique.evidence
    )


def _fields_of(finding: Finding, parts: dict[str, str], spec: CriticSpec) -> list[str]:
    """The field that it names, else those that have its quote, else those that its critic is limited to."""
    named = [finding.field] if finding.field in parts else []
    if named and (spec.verifier or _holds(parts[finding.field], finding.quote)):
        return named
    quoted = [name for name in spec.fields or parts if finding.quote and _holds(parts[name], finding.quote)]
    if len(quoted) > 1 and len(finding.quote) <= LONGEST_LOOSE_QUOTE:
        quoted = [name for name in quoted if find_phrase(finding.quote, parts[name])] or quoted
    return quoted or named or list(spec.fields)


def _holds(text: str, quote: str) -> bool:
    return any(_plain(quote) in _plain(part) for view in read(text).views() for part in view)


def _plain(text: str) -> str:
    return " ".join(text.casefold().translate(str.maketrans("‘’“”", "''\"\"")).split())
