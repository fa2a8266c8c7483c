"""Times the base version and the draft in turns. The clock is read here, where neither can reach it."""

import json
import os
import runpy
import socket
import subprocess
import sys
import time
import traceback
from collections.abc import Callable
from pathlib import Path

ROUNDS = 7
SHORTEST_ROUND = 0.02
Timer = Callable[[int], float]
"""The seconds that so many runs of the benchmark take."""


class Broke(Exception):
    """Its argument is the side whose benchmark failed."""


def serve(line: socket.socket, script: str) -> None:
    sys.path[:0] = [str(Path.cwd()), str(Path.cwd() / "src")]
    benchmark = runpy.run_path(script).get("benchmark")
    if not callable(benchmark):
        sys.exit("The benchmark must define a function benchmark().")
    while order := line.recv(32):
        for _ in range(int(order)):
            benchmark()
        line.sendall(b".")


def function_timer(side: str, folder: str, script: str) -> Timer:
    ours, theirs = socket.socketpair()
    if not os.fork():
        try:
            ours.close()
            os.chdir(folder)
            serve(theirs, script)
        except BaseException:
            traceback.print_exc()
        finally:
            os._exit(1)
    theirs.close()

    def timer(runs: int) -> float:
        start = time.perf_counter()
        try:
            ours.sendall(str(runs).encode())
            if ours.recv(1):
                return time.perf_counter() - start
        except OSError:
            pass
        raise Broke(side)

    return timer


def command_timer(side: str, folder: str, command: str, build: str) -> Timer:
    def run(line: str) -> None:
        if subprocess.run(
            ["sh", "-c", line], cwd=folder, stdout=None if line == build else subprocess.DEVNULL
        ).returncode:
            raise Broke(side)

    def timer(runs: int) -> float:
        start = time.perf_counter()
        for _ in range(runs):
            run(command)
        return time.perf_counter() - start

    run(build)
    return timer


def main() -> None:
    given = json.loads(Path(os.environ["GIVEN"]).read_text())
    best: dict[str, float] = {}

    def record(**state: object) -> None:
        Path(os.environ["RESULT"]).write_text(json.dumps(state))

    def start(side: str) -> Timer:
        record(side=side)
        folder = given["folders"][side]
        if given["command"]:
            timer = command_timer(side, folder, given["command"], given["build"])
        else:
            timer = function_timer(side, folder, given["script"])
        timer(1)
        return timer

    try:
        timers = {side: start(side) for side in ("base", "draft")}
        runs = dict.fromkeys(timers, 1)
        for side, timer in timers.items():
            record(side=side)
            while min(timer(runs[side]), timer(runs[side])) < SHORTEST_ROUND:
                runs[side] *= 2
        for number in range(ROUNDS):
            for side in sorted(timers, reverse=bool(number % 2)):
                record(side=side)
                best[side] = min(best.get(side, float("inf")), timers[side](runs[side]) / runs[side])
    except Broke as broke:
        record(side=broke.args[0])
    else:
        record(seconds=best)


if __name__ == "__main__":
    main()
