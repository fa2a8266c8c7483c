"""One list of findings for the writer, out of many critiques."""

from collections.abc import Iterable

from .transcript import Critique, Finding
from .words import similarity


def merge(critiques: Iterable[Critique]) -> tuple[Finding, ...]:
    """Blocking findings first. Of those that say the same of the same passage, the gravest stays."""
    findings = [finding for critique in critiques for finding in critique.findings]
    kept: list[Finding] = []
    for finding in sorted(findings, key=lambda each: (each.severity != "blocking", not each.fix)):
        if not any(_same(finding, other) for other in kept):
            kept.append(finding)
    return tuple(kept)


def _same(first: Finding, second: Finding) -> bool:
    # Problems that differ by one word ("lacks the date", "lacks the price") are different problems.
    return all(
        similarity(one.casefold().rstrip(".。"), other.casefold().rstrip(".。")) == 1
        for one, other in ((first.quote, second.quote), (first.problem, second.problem))
    )
