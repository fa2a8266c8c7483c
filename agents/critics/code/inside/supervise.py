"""Process 1 of the sandbox: lays the files out, runs one command within limits, and prints how it ended.

The command cannot signal process 1, nor trace it or open its pipes once it is not dumpable. All end when it ends.
"""

import contextlib
import ctypes
import json
import os
import resource
import select
import signal
import sys
import time
from pathlib import Path

PR_SET_DUMPABLE = 4
KEPT_START, KEPT_END = 2_000, 6_000
POLL_SECONDS = 0.05


def start(job: dict, output: int) -> int:
    if child := os.fork():
        return child
    try:
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(output, 1)
        os.dup2(output, 2)
        os.chdir(job["folder"])
        ctypes.CDLL(None).prctl(PR_SET_DUMPABLE, 1, 0, 0, 0)
        with contextlib.suppress(OSError):
            Path("/proc/self/oom_score_adj").write_text("1000")
        for name, limit in job["rlimits"].items():
            kind = getattr(resource, name)
            hard = resource.getrlimit(kind)[1]
            resource.setrlimit(kind, (limit if hard == resource.RLIM_INFINITY else min(limit, hard),) * 2)
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)
        os.execvpe(job["command"][0], job["command"], job["environment"])
    except OSError as error:
        print(f"{job['command'][0]}: {error.strerror}", flush=True)
    finally:
        os._exit(127)


def memory_in_use() -> int:
    pages = 0
    for folder in Path("/proc").iterdir():
        if folder.name.isdigit() and folder.name != "1":
            with contextlib.suppress(OSError, IndexError):
                pages += int((folder / "statm").read_text().split()[1])
    return pages * resource.getpagesize()


def watch(job: dict, child: int, output: int) -> tuple[int | None, str, bytes]:
    """The exit status, or the limit that was reached, and the output."""
    text, status, pipes = b"", None, [output]
    deadline = time.monotonic() + job["seconds"]
    while True:
        if select.select(pipes, [], [], 0 if status is not None else POLL_SECONDS if pipes else 0.002)[0]:
            text += (chunk := os.read(output, 65536))
            pipes = pipes if chunk else []
        elif status is not None:
            return status, "", text
        if len(text) > job["output_bytes"]:
            return None, "output", text
        if time.monotonic() > deadline:
            return None, "time", text
        if memory_in_use() > job["memory_bytes"]:
            return None, "memory", text
        if status is None and (ended := os.waitpid(child, os.WNOHANG))[0]:
            status = os.waitstatus_to_exitcode(ended[1])


def read_result(job: dict) -> bytes:
    try:
        with os.fdopen(os.open(job["result"], os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK), "rb") as file:
            return file.read(job["result_bytes"]) or b""
    except OSError:
        return b""


def main() -> None:
    ctypes.CDLL(None).prctl(PR_SET_DUMPABLE, 0, 0, 0, 0)
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    job = json.load(sys.stdin)
    Path(job["folder"]).mkdir()
    for name, content in job["files"].items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_bytes(content.encode(errors="replace"))
    reading, writing = os.pipe()
    child = start(job, writing)
    os.close(writing)
    status, limit, output = watch(job, child, reading)
    with contextlib.suppress(ProcessLookupError):
        os.kill(-1, signal.SIGKILL)
    if len(output) > KEPT_START + KEPT_END:
        output = output[:KEPT_START] + b"\n[...]\n" + output[-KEPT_END:]
    texts = {"output": output.decode(errors="replace"), "result": read_result(job).decode(errors="replace")}
    json.dump({"status": status, "limit": limit, **texts}, sys.stdout)


if __name__ == "__main__":
    # Anywhere else, its last step would end every process of the user.
    if os.getpid() != 1:
        sys.exit("This program runs only as process 1 of a sandbox.")
    main()
