"""The critic's settings, and the four checks side by side."""

import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from importlib.util import find_spec
from pathlib import PurePosixPath
from typing import Any, ClassVar, Literal

from pydantic import Field

from ...context import Context
from ...faults import LastingFault
from ...templates import Template, render
from ...transcript import Critique
from ...values import Slug
from ..base import Case, CriticSpec
from .checks import Check, Level, Subject
from .confidence import WEIGHTS, confidence
from .diffs import Unusable
from .drafts import check_paths, read_base, read_change, read_report
from .files import check_files
from .inspection import inspect
from .report import Report, parse_report
from .runners import BUILT_IN, PYTEST, Runner, find_runner
from .sandbox import Limits, self_test
from .speed import check_speed
from .testing import check_tests

USUAL_BASE = "base_files"
MAX_FALSE_CLAIMS = 20


class CodeCritic(CriticSpec):
    """Runs the draft's code in a sandbox, and checks what its writer claims about it."""

    verifier: ClassVar[bool] = True
    checks_reports: ClassVar[bool] = True

    kind: Literal["code"] = "code"
    module: str = Field(
        "solution",
        pattern=r"^\w[\w-]*(/\w[\w-]*)*(\.\w+)?$",
        max_length=200,
        title="Module",
        description="A draft that is one block of code becomes this file: solution gives solution.py.",
    )
    tests: Template = Field(
        "", title="Tests", description="A test file, or an input such as {{ tests }}. A draft cannot replace it."
    )
    base: str = Field(
        USUAL_BASE,
        pattern=r"^[\w-]+$",
        title="Base files",
        description="The input that holds the files as they are before the draft, when an item has any.",
    )
    allow: tuple[str, ...] = Field(
        (), title="Files that may change", description="Patterns such as src/*.py. When empty, any file may."
    )
    protect: tuple[str, ...] = Field(
        (), title="Protected files", description="Patterns of files that a draft must not touch, besides the tests."
    )
    functions: Template = Field(
        "", title="Required functions", description="One name or signature a line, such as total(prices) -> int."
    )
    types: Level = Field("suggest", title="Type errors", description="Whether they block, only suggest, or are off.")
    unreachable: Level = Field(
        "suggest", title="Unreachable code", description="Whether it blocks, only suggests, or is off."
    )
    benchmark: Template = Field(
        "", title="Benchmark", description="Code that defines benchmark(), timed on the base files and on the draft."
    )
    max_slowdown: float = Field(
        1.5, gt=0, title="Most slowdown", description="A draft that takes more than this many times as long blocks."
    )
    timeout: float = Field(
        20, gt=0, le=900, title="Time limit", description="Seconds for the tests, and as many for the benchmark."
    )
    memory_mb: int = Field(512, ge=64, le=8192, title="Memory limit", description="In megabytes, for one run.")
    runner: Slug = Field(
        BUILT_IN, title="Runner", description="pytest, or the name of a runner that the operator has declared."
    )

    def templates(self) -> list[str]:
        return [self.tests, self.functions, self.benchmark]

    def requirements(self) -> dict[str, bool]:
        return ({} if self.base == USUAL_BASE else {self.base: False}) | super().requirements()

    def check(self, case: Case, context: Context) -> Critique:
        runner = find_runner(self.runner)
        self._require_tools(runner)
        claims = read_report(case.draft)
        report, mistakes = parse_report(claims)
        checks = self._run_checks(case, runner, report)
        for mistake in mistakes:
            checks[0].block(mistake, "Correct the report, or leave it out.")
        if report.model_extra:
            known = ", ".join(Report.model_fields)
            unknown = ", ".join(report.model_extra)[:200]
            checks[0].suggest(f"These parts of the report were not checked: {unknown}.", f"Use the keys {known}.")
        evidence: dict[str, Any] = {
            "checks": [check.evidence() for check in checks],
            "confidence": confidence(checks, context.false_claim_rate),
            "claimed_confidence": report.confidence,
            "false_claim_rate": context.false_claim_rate,
            "reported": claims is not None,
            "false_claims": [claim for check in checks for claim in check.false_claims][:MAX_FALSE_CLAIMS],
        }
        critique = self.critique([finding for check in checks for finding in check.first_findings], evidence=evidence)
        # Another check's failure is still worth a rewrite. Without one, a check that could not run is no pass.
        if (errors := [check.error for check in checks if check.error]) and not critique.blocking:
            return self.error(" ".join(errors), evidence=evidence | {"confidence": None})
        return critique

    def _require_tools(self, runner: Runner) -> None:
        self_test()
        needed = ["pytest", *["mypy"] * (self.types != "off")] if runner is PYTEST else []
        if missing := [name for name in needed if not find_spec(name)]:
            raise LastingFault(f"The code critic needs {' and '.join(missing)}. Install Redraft with its `code` extra.")

    def _run_checks(self, case: Case, runner: Runner, report: Report) -> list[Check]:
        module = PurePosixPath(self.module)
        module_file = self.module if module.suffix else self.module + runner.suffix
        tests, functions, benchmark = (render(template, case.values) for template in self.templates())
        if self.tests.strip() and not tests.strip():
            raise LastingFault("The pipeline's tests are empty for this item.")
        pipeline_tests = {runner.test_file.replace("{module}", module.stem): tests} if tests else {}
        base = read_base(case.inputs.get(self.base) or {}, self.base, module_file)
        try:
            subject = Subject(read_change(case.draft, base, module_file), report, runner, pipeline_tests, self.protect)
            check_paths(subject.files)
        except Unusable as mistake:
            files, *others = (Check(name, "Not run", ran=False) for name in WEIGHTS)
            files.summary = "The draft cannot be turned into files"
            files.block(str(mistake))
            return [files, *others]
        limits = Limits(self.timeout, self.memory_mb)
        required = [line.strip() for line in functions.splitlines() if line.strip()]
        work: dict[str, Callable[[Check, Subject], None]] = {
            "files": partial(check_files, allow=self.allow, module_file=module_file),
            "tests": partial(check_tests, limits=limits),
            "inspection": partial(inspect, required=required, types=self.types, unreachable=self.unreachable),
            "speed": partial(check_speed, benchmark=benchmark, max_slowdown=self.max_slowdown, limits=limits),
        }

        def run(name: str) -> Check:
            check, start = Check(name), time.monotonic()
            try:
                work[name](check, subject)
            except LastingFault as fault:
                check.error = str(fault)
            # A check that uses the sandbox gives its own time, which leaves out the wait for a free one.
            check.seconds = check.seconds or time.monotonic() - start
            return check

        with ThreadPoolExecutor(len(work)) as pool:
            return list(pool.map(run, work))
