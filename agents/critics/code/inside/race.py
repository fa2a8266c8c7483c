"""Times the base version and the draft in turns."""

import json
import os
import random
import runpy
import socket
import subprocess
import sys
import time
import traceback
from collections.abc import Callable
from pathlib import Path

# On a busy machine a long turn is always interrupted, but among many short ones a few are not.
SHORTEST_TURN = 0.001
FEWEST_ROUNDS, MOST_ROUNDS = 5, 200
ENOUGH_SECONDS = 2
Timer = Callable[[int], float]
"""The seconds that so many runs of the benchmark take."""


class Broke(Exception):
    """Its argument is the side whose benchmark failed."""


def serve(line: socket.socket, script: str) -> None:
    sys.path[:0] = [str(Path.cwd()), str(Path.cwd() / "src")]
    clock = time.perf_counter  # Taken before the draft can replace it.
    benchmark = runpy.run_path(script).get("benchmark")
    if not callable(benchmark):
        sys.exit("The benchmark must define a function benchmark().")
    while order := line.recv(32):
        start = clock()
        for _ in range(int(order)):
            benchmark()
        line.sendall(str(clock() - start).encode())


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
        try:
            ours.sendall(str(runs).encode())
            return float(ours.recv(32))
        except (OSError, ValueError):
            raise Broke(side) from None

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

    # Cores differ in speed, so both versions get the same one.
    os.sched_setaffinity(0, [random.choice(list(os.sched_getaffinity(0)))])
    try:
        timers = {side: start(side) for side in ("base", "draft")}
        runs = dict.fromkeys(timers, 1)
        enough = time.monotonic() + ENOUGH_SECONDS
        for number in range(MOST_ROUNDS):
            if number >= FEWEST_ROUNDS and time.monotonic() > enough:
                break
            for side in sorted(timers, reverse=bool(number % 2)):
                record(side=side)
                while (seconds := timers[side](runs[side])) < SHORTEST_TURN:
                    runs[side] *= 2
                best[side] = min(best.get(side, seconds), seconds / runs[side])
    except Broke as broke:
        record(side=broke.args[0])
    else:
        record(seconds=best)


if __name__ == "__main__":
    main()
