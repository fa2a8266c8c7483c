"""What each of the four checks is given, and what it gives back."""

from dataclasses import dataclass, field
from typing import Any, Literal

from ...transcript import Finding
from .drafts import Change
from .report import Report
from .runners import Runner, matches
from .sandbox import Limits, Sandbox

MAX_FINDINGS = 12
Level = Literal["off", "suggest", "block"]


@dataclass(frozen=True)
class Subject:
    change: Change
    report: Report
    runner: Runner
    pipeline_tests: dict[str, str]
    protect: tuple[str, ...]

    def is_test(self, path: str) -> bool:
        return path in self.pipeline_tests or matches(path, self.runner.test_patterns)

    def is_protected(self, path: str) -> bool:
        """A draft may add tests of its own, but not touch those that it was given or their settings."""
        is_given_test = path in self.change.base and (self.is_test(path) or matches(path, ("tests/*", "test/*")))
        return is_given_test or path in self.pipeline_tests or matches(path, (*self.runner.protect, *self.protect))

    @property
    def files(self) -> dict[str, str]:
        """What is run: the draft's files, with everything protected as the pipeline has it."""
        drafted = {path: text for path, text in self.change.files.items() if not self.is_protected(path)}
        given = {path: text for path, text in self.change.base.items() if self.is_protected(path)}
        return drafted | given | self.pipeline_tests

    @property
    def written(self) -> list[str]:
        return [path for path in self.change.written if not self.is_protected(path)]

    def sandbox(self, limits: Limits) -> Sandbox:
        return Sandbox(limits, self.runner.mounts, self.runner.environment)


@dataclass
class Check:
    name: str
    summary: str = ""
    ran: bool = True
    error: str = ""
    findings: list[Finding] = field(default_factory=list)
    false_claims: list[str] = field(default_factory=list)
    output: str = ""
    seconds: float = 0
    details: dict[str, Any] = field(default_factory=dict)

    def block(self, problem: str, fix: str = "", quote: str = "") -> None:
        self.findings.append(Finding(severity="blocking", problem=problem, fix=fix, quote=quote))

    def suggest(self, problem: str, fix: str = "", quote: str = "") -> None:
        self.findings.append(Finding(severity="suggestion", problem=problem, fix=fix, quote=quote))

    def refute(self, claim: str) -> None:
        """Record a claim of the report's that is false."""
        self.false_claims.append(claim := claim if len(claim) <= 200 else f"{claim[:199]}…")
        self.block(claim)

    @property
    def outcome(self) -> str:
        if any(finding.severity == "blocking" for finding in self.findings):
            return "fail"
        return "error" if self.error else "pass" if self.ran else "skipped"

    @property
    def first_findings(self) -> list[Finding]:
        """The gravest, so that a hundred failing tests do not flood the writer."""
        return sorted(self.findings, key=lambda finding: finding.severity != "blocking")[:MAX_FINDINGS]

    def evidence(self) -> dict[str, Any]:
        return {
            "name": self.name,
            "outcome": self.outcome,
            "summary": self.error or self.summary,
            "seconds": round(self.seconds, 3),
            "output": self.output.strip() if self.findings or self.error else "",
            **self.details,
        }
