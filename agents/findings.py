"""One list of findings for the writer, out of many critiques."""

from collections.abc import Iterable

from .transcript import Critique, Finding
from .words import words_and_signs


def merge(critiques: Iterable[Critique]) -> tuple[Finding, ...]:
    """Blocking findings first. Of those that say the same of the same passage, the gravest stays."""
    findings = [finding for critique in critiques for finding in critique.findings]
    kept: dict[tuple[tuple[str, ...], ...], Finding] = {}
    for finding in sorted(findings, key=lambda each: (each.severity != "blocking", not each.fix)):
        kept.setdefault(((finding.field,), _wording(finding.quote), _wording(finding.problem)), finding)
    return tuple(kept.values())


def _wording(text: str) -> tuple[str, ...]:
    # Problems that differ by one word ("lacks the date", "lacks the price") are different problems.
    return tuple(words_and_signs(text.casefold().rstrip(".。")))
