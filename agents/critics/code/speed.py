"""The speed check: the same benchmark on the base version and on the draft, in turns."""

import json
import math

from ...faults import LastingFault
from .checks import Check, Subject
from .inside import program
from .runners import PYTEST
from .sandbox import BASE, DRAFT, Limits

CLAIM_TOLERANCE = 1.5
"""How far above the claimed time a measured one may be, since machines differ."""


def check_speed(check: Check, subject: Subject, *, benchmark: str, max_slowdown: float, limits: Limits) -> None:
    runner, base = subject.runner, subject.change.base
    if not (benchmark.strip() and base):
        check.ran, check.summary = False, "No base version" if benchmark.strip() else "No benchmark"
        return
    if runner is not PYTEST and not runner.benchmark:
        raise LastingFault("The runner has no command for benchmarks.")
    script = {f"redraft_benchmark{runner.suffix}": benchmark}
    given = {
        "folders": {"base": BASE, "draft": DRAFT},
        "script": next(iter(script)),
        "command": runner.benchmark,
        "build": runner.build,
    }
    run = subject.sandbox(limits).run(program("race"), subject.files | script, base=base | script, given=given)
    check.seconds, check.output = run.seconds, run.output
    try:
        record = json.loads(run.result)
    except ValueError:
        record = None
    match record:
        case {"seconds": {"base": float(before), "draft": float(after)}} if run.status == 0 and before > 0:
            _judge(check, before, after, max_slowdown, subject.report.time_ratio)
        case {"side": "base"}:
            cause = f"it {run.stopped}" if run.stopped else run.last_line
            raise LastingFault(f"The benchmark does not work on the base version: {cause}")
        case _ if run.stopped:
            check.summary = f"Stopped: it {run.stopped}"
            check.block(f"With the draft, the benchmark {run.stopped} and was stopped.", "Do less work.")
        case _:
            check.summary = "The benchmark fails"
            check.block(f"The benchmark fails with the draft.\n{run.output.strip()[-600:]}")


def _judge(check: Check, before: float, after: float, limit: float, claimed: float | None) -> None:
    ratio = after / before
    times = f"{_rounded(ratio)}× the base version's time"
    check.summary = f"{times} ({_duration(after)} against {_duration(before)})"
    check.details = {"ratio": ratio, "base_seconds": before, "draft_seconds": after}
    if ratio > limit:
        check.block(f"The draft takes {check.summary}; the limit is {limit:g}×.", "Make it as fast as it was.")
    if claimed and ratio > claimed * CLAIM_TOLERANCE:
        check.refute(f"Claimed to take {claimed:g}× the base version's time, but takes {_rounded(ratio)}×.")


def _rounded(number: float) -> str:
    return f"{number:.{max(0, 1 - math.floor(math.log10(number)))}f}"


def _duration(seconds: float) -> str:
    size, unit = next((each for each in ((1, "s"), (1e-3, "ms"), (1e-6, "µs")) if seconds >= each[0]), (1e-9, "ns"))
    return f"{_rounded(seconds / size)}\N{NO-BREAK SPACE}{unit}"
