"""Critiques in a reviewer's words. Only a critic's own pass is ever shown as one."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cache
from typing import NamedTuple

from django.template import TemplateDoesNotExist
from django.template.defaultfilters import pluralize
from django.template.loader import get_template

from agents import transcript
from reviews.core.text.pieces import Highlight
from reviews.engine.workflow import comment_checks
from reviews.models import Item, Reason
from reviews.models.desk import FindingMark


class Label(NamedTuple):
    text: str
    tone: str = ""
    icon: str = ""


@dataclass
class ShownFinding:
    value: transcript.Finding
    key: str
    dismissed_by: list[FindingMark]

    @property
    def tone(self) -> str:
        return "fail" if self.value.severity == "blocking" else "warn"


@dataclass
class Check:
    slug: str
    name: str
    kind: str
    critique: transcript.Critique | None
    findings: list[ShownFinding] = field(default_factory=list)

    @property
    def outcome(self) -> str:
        return self.critique.outcome if self.critique else "missing"

    @property
    def label(self) -> Label:
        if self.outcome == "pass" and (count := len(self.findings)):
            return Label(f"Passes, {count} suggestion{pluralize(count)}", "warn")
        return _LABELS[self.outcome]

    @property
    def evidence_template(self) -> str:
        return optional_template(f"web/evidence/{self.kind}.html")

    @property
    def has_reasoning(self) -> bool:
        found = self.critique
        return bool(found and (found.weakest_point or found.evidence or found.score is not None))


_BUILT_IN = {comment_checks.SLUG: "Follows the comments"}
_LABELS = {
    "fail": Label("Fails", "fail", "x"),
    "error": Label("Could not run", "fail", "triangle-alert"),
    "missing": Label("Not run"),
    "pass": Label("Passes", "pass", "check"),
}


def checks_of(item: Item, critiques: Iterable[transcript.Critique], marks: Iterable[FindingMark] = ()) -> list[Check]:
    """One for each of the pipeline's critics and each built-in one that spoke, the worst first."""
    answers = {critique.critic: critique for critique in critiques}
    versions = item.version.critic_versions if item.version else {}
    dismissals = [mark for mark in marks if mark.verdict == FindingMark.Verdict.DISMISSED]
    checks = []
    for slug in dict.fromkeys([*item.spec.critics, *answers]):
        config = versions[slug].config if slug in versions else {"name": _BUILT_IN.get(slug)}
        check = Check(slug, config.get("name") or slug, config.get("kind") or slug, answers.get(slug))
        for finding in sorted(check.critique.findings if check.critique else (), key=lambda each: each.severity):
            key = f"{slug}:{finding.id}"
            check.findings.append(ShownFinding(finding, key, [mark for mark in dismissals if mark.key == key]))
        checks.append(check)
    return sorted(checks, key=lambda check: (list(_LABELS).index(check.outcome), not check.findings))


def highlights(checks: list[Check]) -> list[Highlight]:
    return [
        Highlight([finding.value.quote], finding.key, finding.tone)
        for check in checks
        for finding in check.findings
        if finding.value.quote and not finding.dismissed_by
    ]


def verdict(reason: str, checks: list[Check]) -> Label:
    """Why the draft is before a person, and what is still wrong with it."""
    outcomes = [check.outcome for check in checks]
    failed, errors, missing = (outcomes.count(outcome) for outcome in ("fail", "error", "missing"))
    still = "still " if reason in (Reason.REWRITES_USED, Reason.NO_PROGRESS) else ""
    faults = [
        f"{count} check{pluralize(count)} {words}"
        for count, words in (
            (failed, f"{still}fail{pluralize(failed, 's,')}"),
            (errors, "could not run"),
            (missing, "not run"),
        )
        if count
    ]
    if reason == Reason.PASSED and not faults:
        return Label(Reason.PASSED.label, "pass", "check")
    said_by_faults = faults and reason in (Reason.PASSED, Reason.CRITIC_ERROR, Reason.CHECKS_FAILED)
    cause = Reason(reason).label if reason and not said_by_faults else ""
    return Label(": ".join(filter(None, [cause, ", ".join(faults)])), "fail" if failed or errors else "warn")


@cache
def optional_template(name: str) -> str:
    """The name if there is such a template, else nothing."""
    try:
        get_template(name)
    except TemplateDoesNotExist:
        return ""
    return name
