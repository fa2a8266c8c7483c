"""Runs pytest, and records each step as a JSON line, so that a run which stops early shows where."""

import json
import os
import sys
from collections.abc import Generator
from pathlib import Path
from typing import Any

import pytest

DETAIL_CHARACTERS = 2_500


class Recorder:
    def __init__(self, drafted: list[str]) -> None:
        self.file = Path(os.environ["RESULT"]).open("w", buffering=1)  # noqa: SIM115
        self.drafted = {str(Path(name).resolve()) for name in drafted}
        self.process = os.getpid()

    def write(self, **record: Any) -> None:
        if os.getpid() == self.process:
            self.file.write(json.dumps(record) + "\n")

    def outcome(self, report: Any, outcome: str, message: str = "") -> None:
        detail = report.longreprtext[-DETAIL_CHARACTERS:] if outcome == "failed" else ""
        lines = [line[1:].strip() for line in detail.splitlines() if line.startswith("E ")]
        crash = getattr(getattr(report.longrepr, "reprcrash", None), "message", "").split("\n")[0]
        message = message or crash or "".join(lines[-1:])
        self.write(test=report.nodeid, outcome=outcome, message=message[:300], detail=detail)

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if report.skipped and isinstance(report.longrepr, tuple) and report.longrepr[0] in self.drafted:
            self.outcome(report, "failed", "The draft skips the tests when it is imported.")
        elif not report.passed:
            self.outcome(report, report.outcome)

    def pytest_collection_finish(self, session: pytest.Session) -> None:
        self.write(collected=[item.nodeid for item in session.items])

    def pytest_runtest_logstart(self, nodeid: str) -> None:
        self.write(started=nodeid)

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_makereport(self, call: pytest.CallInfo) -> Generator[None, Any, Any]:
        report = yield
        excused = call.excinfo and call.excinfo.errisinstance((pytest.skip.Exception, pytest.xfail.Exception))
        excused = excused or (call.excinfo and call.excinfo.typename == "SkipTest")
        if excused and call.excinfo and any(str(entry.path) in self.drafted for entry in call.excinfo.traceback):
            self.outcome(report, "failed", "The draft skips this test.")
        elif call.when == "call" or not report.passed:
            self.outcome(report, report.outcome)
        return report

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        # Subtests are reported only here.
        if report.failed:
            self.outcome(report, "failed")


def main() -> None:
    given = json.loads(Path(os.environ["GIVEN"]).read_text())
    recorder = Recorder(given["drafted"])
    for name in given["pipeline_tests"]:
        try:
            compile(Path(name).read_bytes(), name, "exec")
        except (SyntaxError, ValueError) as error:
            recorder.write(broken=str(error))
            return
    recorder.write(began=True)
    sys.path += [str(Path.cwd()), str(Path.cwd() / "src")]
    options = ["-q", "--tb=short", "--no-header", "--rootdir=.", "--continue-on-collection-errors"]
    status = pytest.main([*options, "-p", "no:cacheprovider", *(f"./{name}" for name in given["tests"])], [recorder])
    if status in (pytest.ExitCode.OK, pytest.ExitCode.TESTS_FAILED, pytest.ExitCode.NO_TESTS_COLLECTED):
        recorder.write(finished=True)
    # A thread that the draft left running must not hold the run up.
    sys.stdout.flush()
    os._exit(status)


if __name__ == "__main__":
    main()
