"""The tests check: run them, and compare the results with the report test by test."""

import json
from collections import Counter
from dataclasses import dataclass, field
from xml.etree import ElementTree

import regex

from ...faults import LastingFault
from ...words import counted
from .checks import Check, Subject
from .inside import program
from .runners import PYTEST
from .sandbox import DRAFT, Limits, Run

MAX_LISTED = 200
SHOWN_IN_FULL = 3
_SETTINGS = ("pyproject.toml", "tox.ini", "setup.cfg")


@dataclass(frozen=True)
class Result:
    outcome: str
    """passed, failed, skipped or "not run"."""
    message: str = ""
    detail: str = ""


@dataclass
class Suite:
    run: Run
    results: dict[str, Result] = field(default_factory=dict)
    finished: bool = False
    running: str = ""
    """The test under way when the run ended."""

    def add(self, name: str, result: Result) -> None:
        """A failure stands, whatever a later phase or a test of the same name reports."""
        if name not in self.results or self.results[name].outcome != "failed":
            self.results[name] = result


def check_tests(check: Check, subject: Subject, *, limits: Limits) -> None:
    paths = sorted(filter(subject.is_test, subject.files))
    if subject.runner is not PYTEST:
        suite = _run_command(subject, paths, limits)
    elif paths:
        suite = _run_pytest(subject, paths, limits)
    else:
        suite = Suite(Run(0, "", "", "", 0), finished=True)
    counts = Counter(result.outcome for result in suite.results.values())
    check.output, check.seconds = suite.run.output, suite.run.seconds
    _judge(check, suite, counts)
    if paths and not any(map(subject.is_protected, paths)):
        check.suggest("The only tests are the draft's own, so they show no more than that it agrees with itself.")
    failures = check.findings.copy()
    claimed = _compare(check, suite, counts, subject.report.tests_passed)
    refutations = check.findings[len(failures) :]
    # The writer sees only the first findings, and those are to include both failures and false claims.
    check.findings = [*failures[:6], *refutations[:5], *failures[6:]]
    listed = sorted(suite.results.items(), key=lambda each: each[1].outcome == "passed")[:MAX_LISTED]
    check.details = {
        "passed": counts["passed"],
        "total": counts.total(),
        "tests": [
            {"name": name, "short": name.split("::", 1)[-1], "outcome": result.outcome, "claimed": name in claimed}
            for name, result in listed
        ],
    }


def _judge(check: Check, suite: Suite, counts: Counter[str]) -> None:
    run = suite.run
    place = f" during {suite.running}" if suite.running else ""
    check.summary = f"{counts['passed']} of {counts.total()} passed"
    if run.stopped:
        check.summary = f"Stopped: they {run.stopped}"
        check.block(f"The tests {run.stopped} and were stopped{place}.", "Look for a loop that does not end.")
    elif not suite.finished or counts["not run"] or (run.status and not counts["failed"] and counts["passed"]):
        check.summary = "They ended early"
        check.block(
            f"The tests ended early{place}, with exit status {run.status}.{_below(run.output[-1500:])}",
            "The code must load and run without ending the process.",
        )
    elif not (counts["passed"] or counts["failed"]):
        check.summary = "No test ran"
        check.block("No test ran, so nothing shows that the code works.")
    failed = [(name, result) for name, result in suite.results.items() if result.outcome == "failed"]
    for number, (name, result) in enumerate(failed):
        detail = _below(result.detail) if number < SHOWN_IN_FULL else ""
        check.block(f"{name} fails{': ' if result.message else '.'}{result.message}{detail}")
    if counts["skipped"] and counts["passed"]:
        check.suggest(f"The run skipped {counted(counts['skipped'], 'test')}.")


def _below(output: str) -> str:
    return f"\n{output.strip()}" if output.strip() else ""


def _compare(check: Check, suite: Suite, counts: Counter[str], claim: bool | int | list[str] | None) -> set[str]:
    """Refute what is false, and return the tests that the report says pass."""
    if claim is True:
        claimed = {name for name, result in suite.results.items() if result.outcome != "skipped"}
        if check.outcome == "fail" and all(suite.results[name].outcome == "passed" for name in claimed):
            check.refute(f"Claimed that the tests pass. {check.summary}.")
    elif isinstance(claim, list):
        known: dict[str, set[str]] = {}
        for name in suite.results:
            for alias in _aliases(name):
                known.setdefault(alias, set()).add(name)
        claimed = set().union(*(known.get(name, ()) for name in claim))
        for name in dict.fromkeys(claim):
            if name not in known:
                check.refute(f"Claimed to pass, but did not run: {name}")
    else:
        claimed = set()
        if claim and claim > counts["passed"]:
            check.refute(f"Claimed {counted(claim, 'passing test')}, but the run has {counts['passed']}.")
    for name, result in suite.results.items():
        if name in claimed and result.outcome != "passed":
            check.refute(f"Claimed to pass, but {'fails' if result.outcome == 'failed' else 'did not run'}: {name}")
    return claimed


def _aliases(name: str) -> set[str]:
    """A report may name a test with or without its file, class and parameters, or name a whole file or class."""
    plain, bracket, parameters = name.partition("[")
    parts = plain.split("::")
    ends = {"::".join(parts[start:]) for start in range(len(parts))}
    return ends | {end + bracket + parameters for end in ends} | {"::".join(parts[:n]) for n in range(1, len(parts))}


def _run_pytest(subject: Subject, paths: list[str], limits: Limits) -> Suite:
    # pytest takes its settings from these files too, so it sees them as they were before the draft.
    files = {path: text for path, text in subject.files.items() if path.rpartition("/")[2] not in _SETTINGS}
    files |= {path: text for path, text in subject.change.base.items() if path.rpartition("/")[2] in _SETTINGS}
    given = {
        "tests": paths,
        "pipeline_tests": list(subject.pipeline_tests),
        "drafted": [path for path in subject.written if not subject.is_test(path)],
    }
    suite = Suite(subject.sandbox(limits).run(program("run_pytest"), files, given=given))
    if not suite.run.result:
        cause = suite.run.stopped or suite.run.last_line
        raise LastingFault(f"pytest did not start in the sandbox: {cause}")
    for line in suite.run.result.splitlines():
        try:
            record = json.loads(line)
        except ValueError:
            break
        match record:
            case {"broken": str(cause)}:
                raise LastingFault(f"The pipeline's tests do not parse: {cause}.")
            case {"collected": list(names)}:
                suite.results = dict.fromkeys(map(str, names), Result("not run")) | suite.results
            case {"started": str(name)}:
                suite.running = name
            case {"test": str(name), "outcome": str(outcome), "message": str(message), "detail": str(detail)}:
                suite.add(name or "Collecting the tests", Result(outcome, _tidy(message), _tidy(detail)))
            case {"finished": True}:
                suite.finished, suite.running = True, ""
    return suite


def _tidy(text: str) -> str:
    return text.replace(f"{DRAFT}/", "")


def _run_command(subject: Subject, paths: list[str], limits: Limits) -> Suite:
    runner, files = subject.runner, subject.files
    script = f"{{ {runner.build or ':'}\n}} && {{ {runner.test}\n}}"
    suite = Suite(subject.sandbox(limits).run(["sh", "-c", script], files))
    if suite.run.status == 127 and not suite.run.result:
        raise LastingFault(f"The runner's command was not found: {suite.run.output.strip()[-200:]}")
    try:
        # A document type could declare entities that expand without end.
        cases = ElementTree.fromstring(suite.run.result.replace("<!DOCTYPE", "&lt;!DOCTYPE")).iter("testcase")
    except ElementTree.ParseError:
        return suite
    suite.finished = True
    for case in cases:
        name = "::".join(filter(None, (case.get("classname"), case.get("name", "?"))))
        if (fault := next((each for each in case if each.tag in ("failure", "error")), None)) is not None:
            suite.add(name, Result("failed", _tidy(fault.get("message", "")[:300]), _tidy((fault.text or "")[:1000])))
        else:
            suite.add(name, Result("passed" if case.find("skipped") is None else "skipped"))
    known = set().union(*map(_aliases, suite.results))
    for path in paths if runner.test_names else ():
        for match in regex.finditer(runner.test_names, files[path], timeout=5):
            if (name := match[match.lastindex or 0]) not in known:
                suite.add(name, Result("not run"))
    return suite
