"""The inspection: what can be told about the code without running it."""

import json
import re
import sys
from collections.abc import Iterator

import regex

from ...faults import LastingFault
from ...words import counted
from .checks import Check, Level, Subject
from .inside import program
from .runners import PYTEST
from .sandbox import Limits, Run

_MYPY = [
    *("--config-file=", "--cache-dir=/dev/null", "--check-untyped-defs", "--ignore-missing-imports"),
    *("--follow-imports=silent", "--explicit-package-bases", "--no-error-summary", "--output=json"),
    "--disable-error-code=var-annotated",
]


def inspect(check: Check, subject: Subject, *, required: list[str], types: Level, unreachable: Level) -> None:
    levels: dict[str, Level] = {"types": types, "unreachable": unreachable}
    claimed = subject.report.functions or []
    promises = [*required, *claimed]
    if subject.runner is PYTEST:
        breaches = _inspect_python(check, subject, promises, levels)
    else:
        breaches = _inspect_with_command(check, subject, promises, levels)
    for promise in required:
        if breaches[promise]:
            check.block(f"The code must provide {promise}, but {breaches[promise]}.")
    for promise in claimed:
        if breaches[promise]:
            check.refute(f"Claimed to provide {promise}, but {breaches[promise]}.")
    if check.findings:
        blocking = sum(finding.severity == "blocking" for finding in check.findings)
        counts = {"problem": blocking, "suggestion": len(check.findings) - blocking}
        check.summary = ", ".join(counted(number, noun) for noun, number in counts.items() if number)


def _note(check: Check, level: Level, problem: str, quote: str = "") -> None:
    if level != "off":
        (check.block if level == "block" else check.suggest)(problem, quote=quote)


def _run(check: Check, subject: Subject, command: list[str], files: dict[str, str], given: object = None) -> Run:
    run = subject.sandbox(Limits()).run(command, files, given=given)
    check.seconds += run.seconds
    if run.stopped:
        raise LastingFault(f"The inspection {run.stopped} and was stopped.")
    return run


def _inspect_python(check: Check, subject: Subject, promises: list[str], levels: dict[str, Level]) -> dict[str, str]:
    def sources(files: dict[str, str]) -> dict[str, str]:
        return {path: text for path, text in files.items() if path.endswith(".py")}

    files = sources(subject.files)
    written = [path for path in subject.written if path in files]
    given = {
        "files": {path: text for path, text in files.items() if path in written or not subject.is_test(path)},
        "base": sources(subject.change.base),
        "written": written,
        "promises": promises,
        "dependencies": subject.report.dependencies,
    }
    run = _run(check, subject, program("examine"), {}, given)
    if run.status:
        raise LastingFault(f"The inspection could not read the code: {run.last_line}")
    found = json.loads(run.result)
    problems = found["problems"]
    if levels["types"] != "off" and written and not any(problem[0] == "syntax" for problem in problems):
        problems += _type_errors(check, subject, files, written)
    for kind, path, line, message in problems:
        lines = files[path].split("\n")
        quote = lines[line - 1].strip()[:200] if path in written and 0 < line <= len(lines) else ""
        _note(check, levels.get(kind, "block"), f"{path}{f', line {line}' if line else ''}: {message}", quote)
    for name in found.get("missing", ()):
        check.refute(f"Claimed as a dependency, but is not installed: {name}")
    for name in found.get("unlisted", ()):
        check.refute(f"Left out of the report's dependencies, but is imported: {name}")
    check.summary = "No problems" + (f"; {counted(len(set(promises)), 'function')} as promised" if promises else "")
    return found["breaches"]


def _type_errors(
    check: Check, subject: Subject, files: dict[str, str], written: list[str]
) -> Iterator[tuple[str, str, int, str]]:
    command = ["env", "MYPYPATH=src", "sh", "-c", '"$@" > "$RESULT"', "sh", sys.executable, "-I", "-m", "mypy", *_MYPY]
    run = _run(check, subject, [*command, *(f"./{path}" for path in written)], files)
    records = [json.loads(line) for line in run.result.splitlines() if line.startswith("{")]
    errors = [record for record in records if record["severity"] == "error"]
    if run.status and not errors:
        raise LastingFault(f"mypy could not check the types: {(run.output + run.result).strip()[-200:]}")
    for error in errors:
        path = error["file"].removeprefix("./")
        yield "types", path if path in files else written[0], max(error["line"], 0), f"{error['message']}."


def _inspect_with_command(
    check: Check, subject: Subject, promises: list[str], levels: dict[str, Level]
) -> dict[str, str]:
    runner, files = subject.runner, subject.files
    check.summary = "No problems" if runner.inspect else "The runner has no checks"
    check.ran = bool(runner.inspect)
    if runner.inspect:
        run = _run(check, subject, ["sh", "-c", runner.inspect], files)
        if run.status == 127:
            raise LastingFault(f"The runner's command was not found: {run.output.strip()[-200:]}")
        check.output, understood = run.output, False
        for line in run.output.splitlines():
            kinds = (kind for kind, pattern in runner.problems.items() if regex.search(pattern, line, timeout=5))
            if kind := next(kinds, None):
                understood = True
                _note(check, levels.get(kind, "block"), line.strip()[:400])
        if run.status and not understood:
            check.block(f"The runner's checks fail.\n{run.output.strip()[-1500:]}")
    words = {word for path, text in files.items() if not subject.is_test(path) for word in re.findall(r"[\w$]+", text)}
    names = {promise: re.findall(r"[\w$]+", re.split(r"[(<]", promise)[0])[-1:] for promise in promises}
    return {promise: "" if words.intersection(name) else "it is not defined" for promise, name in names.items()}
