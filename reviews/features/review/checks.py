"""Critiques in a reviewer's words. Only a critic's own pass is ever shown as one."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cache
from typing import NamedTuple

from django.db.models import prefetch_related_objects
from django.template import TemplateDoesNotExist
from django.template.defaultfilters import pluralize
from django.template.loader import get_template

from agents import transcript
from agents.fields import Shape
from agents.passages import Span
from agents.transcript import Content
from reviews.core.specs import BUILT_IN_CRITICS, FIELDS_CRITIC
from reviews.core.text import unseen
from reviews.core.text.pieces import Highlight
from reviews.engine import workflow
from reviews.engine.workflow.formats import format_problem
from reviews.models import Item, Reason, Revision
from reviews.models.review import FindingMark

from .fixes import place_of_fix, unmended


class Label(NamedTuple):
    text: str
    tone: str = ""
    icon: str = ""


@dataclass
class ShownFinding:
    value: transcript.Finding
    key: str
    dismissed_by: list[FindingMark]
    fix_at: Span | None = None
    """Where its replacement words would go."""
    is_stored: bool = True
    """False for one that only the reviewer's unsent edit has."""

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
    is_outdated: bool = False
    """Its critic has judged the draft, but not the reviewer's edit."""

    @property
    def outcome(self) -> str:
        return self.critique.outcome if self.critique else "missing"

    @property
    def label(self) -> Label:
        count = len(self.findings)
        if self.is_outdated:
            return Label("Not run on your edit")
        if self.outcome == "pass" and count:
            return Label(f"Passes, {count} suggestion{pluralize(count)}", "warn")
        return _LABELS[self.outcome]

    @property
    def evidence_template(self) -> str:
        return _evidence_template(self.kind)

    @property
    def has_reasoning(self) -> bool:
        found = self.critique
        return bool(found and (found.weakest_point or found.evidence or found.score is not None))


class EditWarnings(NamedTuple):
    ran: list[Check]
    failed: list[Check]
    format_problem: str
    invisible_characters: int
    has_fields: bool = False

    @property
    def passed(self) -> list[Check]:
        return [check for check in self.ran if check.outcome == "pass" and check.slug != FIELDS_CRITIC]

    @property
    def verdict(self) -> Label:
        """Never a pass, since the critics that call a model have not seen the edit."""
        if self.format_problem:
            return Label("A field needs mending" if self.has_fields else "Your edit is not valid JSON", "fail")
        if self.failed:
            return Label(f"Your edit fails {len(self.failed)} check{pluralize(len(self.failed))}", "fail")
        return Label("Edited since the checks")


# In the order that checks are listed.
_LABELS = {
    "fail": Label("Fails", "fail", "x"),
    "error": Label("Could not run", "fail", "triangle-alert"),
    "missing": Label("Not run"),
    "pass": Label("Passes", "pass", "check"),
}


def checks_of(
    item: Item, critiques: Iterable[transcript.Critique], dismissals: Iterable[FindingMark] = ()
) -> list[Check]:
    """One for each of the pipeline's critics and each built-in one that spoke, the worst first."""
    answers = {critique.critic: critique for critique in critiques}
    versions = item.version.critic_versions if item.version else {}
    dismissals = list(dismissals)
    checks = []
    for slug in dict.fromkeys([*item.spec.critics, *answers]):
        kind = versions[slug].config.get("kind") if slug in versions else None
        check = Check(slug, check_name(item, slug), kind or slug, answers.get(slug))
        findings = check.critique.findings if check.critique else ()
        for finding in sorted(findings, key=lambda each: each.severity != "blocking"):
            key = f"{slug}:{finding.id}"
            check.findings.append(ShownFinding(finding, key, [mark for mark in dismissals if mark.key == key]))
        checks.append(check)
    return sorted(checks, key=lambda check: (list(_LABELS).index(check.outcome), not check.findings))


def check_name(item: Item, slug: str) -> str:
    versions = item.version.critic_versions if item.version else {}
    return (versions[slug].config.get("name") if slug in versions else BUILT_IN_CRITICS.get(slug)) or slug


def stored_checks(item: Item, draft: Revision) -> list[Check]:
    """What the critics said of a draft, with the findings that reviewers dismissed."""
    # Prefetched, because `workflow.can_recheck` reads the same critiques.
    prefetch_related_objects([draft], "critiques")
    critiques = [critique.value for critique in draft.standing_critiques.values()]
    if not any(critique.findings for critique in critiques):
        return checks_of(item, critiques)
    dismissals = FindingMark.objects.filter(revision=draft.pk, verdict=FindingMark.Verdict.DISMISSED)
    return checks_of(item, critiques, dismissals.select_related("author"))


def warnings_about(item: Item, edit: Content, shape: Shape) -> EditWarnings:
    """What the free checks say of an edit."""
    ran = [check for check in checks_of(item, workflow.check_edit(item, edit).critiques) if check.critique]
    failed = [check for check in ran if check.outcome != "pass" and check.slug != FIELDS_CRITIC]
    problem = " ".join(shape.problems(edit.fields or {}).values()) or format_problem(item, edit)
    return EditWarnings(ran, failed, problem, unseen.count(edit.plain_text), edit.has_fields)


def checks_of_edit(stored: list[Check], warnings: EditWarnings, edit: Content) -> list[Check]:
    """The free checks as they are now. Of the others only what they said of passages that are still there."""
    known = {finding.key: finding for check in stored for finding in check.findings}
    checks = []
    for check in warnings.ran:
        findings = [known.get(each.key) or replace(each, is_stored=False) for each in check.findings]
        checks.append(replace(check, findings=findings))
    ran, parts = {check.slug for check in checks}, edit.parts
    for check in stored:
        if check.slug not in ran:
            kept = [
                finding for finding in check.findings if unmended(finding.value, parts.get(finding.value.field, ""))
            ]
            checks.append(replace(check, critique=None, findings=kept, is_outdated=True))
    return sorted(checks, key=lambda check: (check.outcome == "pass", not check.findings))


def place_fixes(checks: list[Check], draft: Content) -> None:
    parts = draft.parts
    for check in checks:
        for finding in check.findings:
            if not finding.dismissed_by and (text := parts.get(finding.value.field)):
                finding.fix_at = place_of_fix(finding.value, text, is_rule=check.kind == "rules")


def highlights(checks: list[Check], field: str = "") -> list[Highlight]:
    return [
        Highlight([finding.value.quote], finding.key, finding.tone)
        for check in checks
        for finding in check.findings
        if finding.value.quote and finding.value.field == field and not finding.dismissed_by
    ]


def verdict(reason: str, checks: list[Check]) -> Label:
    """Why the draft is before a person, and what is still wrong with it."""
    outcomes = [check.outcome for check in checks]
    failed = outcomes.count("fail")
    errors = outcomes.count("error")
    missing = outcomes.count("missing")
    still = "still " if reason in (Reason.REWRITES_USED, Reason.NO_PROGRESS) else ""
    faults = []
    if failed:
        faults.append(f"{failed} check{pluralize(failed)} {still}fail{pluralize(failed, 's,')}")
    if errors:
        faults.append(f"{errors} check{pluralize(errors)} could not run")
    if missing:
        faults.append(f"{missing} check{pluralize(missing)} not run")
    if reason == Reason.PASSED and not faults:
        return Label(Reason.PASSED.label, "pass", "check")
    # These reasons would only repeat or contradict the list of faults.
    said_by_faults = faults and reason in (Reason.PASSED, Reason.CRITIC_ERROR, Reason.CHECKS_FAILED)
    cause = Reason(reason).label if reason and not said_by_faults else ""
    text = ": ".join(filter(None, [cause, ", ".join(faults)]))
    return Label(text, "fail" if failed or errors else "warn")


@cache
def _evidence_template(kind: str) -> str:
    """Empty for a kind of critic that has none."""
    name = f"web/evidence/{kind}.html"
    try:
        get_template(name)
    except TemplateDoesNotExist:
        return ""
    return name
