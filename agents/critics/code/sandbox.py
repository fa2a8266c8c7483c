"""The only way in which a draft's code, or a tool that reads it, is run."""

import json
import os
import shutil
import signal
import site
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

from ...faults import LastingFault
from .inside import program

DRAFT, BASE, GIVEN, RESULT = "/sandbox/draft", "/sandbox/base", "/sandbox/given.json", "/sandbox/result"
MB = 1024 * 1024
DISK_MB = 64
PROCESSES = 64
NOBODY = "65534"
GRACE_SECONDS = 30

_SYSTEM = [
    *(f"{top}/{name}" for top in ("", "/usr", "/usr/local") for name in ("bin", "lib", "lib64", "libexec")),
    *("/usr/include", "/usr/share", "/etc/alternatives", "/etc/ld.so.cache"),
]
_SET_UP = (
    "Install bubblewrap 0.8 or newer on Linux, and allow user namespaces. "
    "docs/code-critic.md gives the steps, also for Docker."
)


@dataclass(frozen=True)
class Limits:
    seconds: float = 60
    memory_mb: int = 1024


@dataclass(frozen=True)
class Run:
    status: int | None
    """None when a limit ended it."""
    stopped: str
    """The limit that ended it, as the rest of a sentence: "ran for more than 20 seconds"."""
    output: str
    result: str
    """What it wrote to the file named by $RESULT."""
    seconds: float

    @property
    def last_line(self) -> str:
        """Of the output, where a crash names its cause."""
        return self.output.strip().rpartition("\n")[2]


@dataclass(frozen=True)
class Sandbox:
    limits: Limits = Limits()
    mounts: Sequence[str] = ()
    """Further folders of the host that it may read."""
    environment: Mapping[str, str] = field(default_factory=dict)

    def run(
        self, command: Sequence[str], files: Mapping[str, str], *, base: Mapping[str, str] = {}, given: Any = None
    ) -> Run:
        """Run `command` among `files`, with `given` as JSON in the file named by $GIVEN. Files are thrown away."""
        self_test()
        laid_out = {
            f"{top}/{path}": text for top, tree in ((DRAFT, files), (BASE, base)) for path, text in tree.items()
        }
        return self._run(command, laid_out | {GIVEN: json.dumps(given)})

    def _run(self, command: Sequence[str], files: dict[str, str]) -> Run:
        limits = self.limits
        job = {
            "command": list(command),
            "folder": DRAFT,
            "files": files,
            "result": RESULT,
            "environment": {
                "PATH": "/usr/local/bin:/usr/bin:/bin",
                "HOME": "/tmp",
                "LANG": "C.UTF-8",
                "OMP_NUM_THREADS": "1",
                **self.environment,
                "GIVEN": GIVEN,
                "RESULT": RESULT,
            },
            "seconds": limits.seconds,
            "memory_bytes": limits.memory_mb * MB,
            "output_bytes": MB,
            "result_bytes": 8 * MB,
            "rlimits": {
                # Memory in use is watched. This stops one large request, and leaves room for threads' stacks.
                "RLIMIT_DATA": (limits.memory_mb + 8 * PROCESSES) * MB,
                "RLIMIT_NPROC": PROCESSES,
                "RLIMIT_FSIZE": DISK_MB * MB // 4,
                "RLIMIT_NOFILE": 256,
                "RLIMIT_CORE": 0,
            },
        }
        with _slots():
            start = time.monotonic()
            ended = _supervise(_command(self.mounts), json.dumps(job), limits.seconds + GRACE_SECONDS)
        stopped = {
            "time": f"ran for more than {limits.seconds:g} second{'s' * (limits.seconds != 1)}",
            "memory": f"used more than {limits.memory_mb} MB of memory",
            "output": "printed more than 1 MB",
        }.get(ended["limit"], "")
        output = ended["output"].replace(f"{DRAFT}/", "")
        return Run(ended["status"], stopped, output, ended["result"], time.monotonic() - start)


@cache
def self_test() -> None:
    """Raise `LastingFault` unless code is really confined. Only success is remembered."""
    if sys.platform != "linux" or not shutil.which("bwrap"):
        raise LastingFault(f"Code runs only in a sandbox, and bubblewrap is not installed. {_SET_UP}")
    with tempfile.NamedTemporaryFile() as canary:
        try:
            network = str(Path("/proc/self/ns/net").readlink())
            run = Sandbox()._run([*program("probe", "-S"), canary.name, network], {})
        except (LastingFault, OSError) as fault:
            raise LastingFault(f"{fault} {_SET_UP}") from None
    if run.status != 0:
        raise LastingFault(f"The sandbox failed its self-test. {run.output.strip()[-300:]} {_SET_UP}")


def _supervise(command: list[str], job: str, seconds: float) -> dict[str, Any]:
    pipe = subprocess.PIPE
    with subprocess.Popen(
        command, stdin=pipe, stdout=pipe, stderr=pipe, env={}, cwd="/", start_new_session=True
    ) as box:
        try:
            printed, complaint = box.communicate(job.encode(), timeout=seconds)
        except subprocess.TimeoutExpired:
            os.killpg(box.pid, signal.SIGKILL)
            raise LastingFault("The sandbox did not end in time, and was stopped.") from None
    try:
        return json.loads(printed)
    except ValueError:
        cause = complaint.decode(errors="replace").strip().rpartition("\n")[2] or f"status {box.returncode}"
        raise LastingFault(f"The sandbox did not work ({cause[:300]}).") from None


def _command(mounts: Iterable[str]) -> list[str]:
    bwrap = shutil.which("bwrap") or "bwrap"
    view, covered = _view(mounts)
    scratch = [
        part for place in ("/tmp", "/sandbox", "/dev/shm") for part in ("--size", str(DISK_MB * MB), "--tmpfs", place)
    ]
    confined = [
        *(bwrap, "--unshare-all", "--unshare-user", "--disable-userns", "--cap-drop", "ALL", "--hostname", "sandbox"),
        *("--die-with-parent", "--new-session", "--as-pid-1", "--proc", "/proc", "--dev", "/dev", *scratch, *view),
        *(part for place in (*covered, "/dev", "/") for part in ("--remount-ro", place)),
        *("--", *program("supervise", "-S")),
    ]
    if os.geteuid() != 0:
        return confined
    # Root is exempt from the process limit, so the sandbox is started by nobody. Nobody cannot enter /root, where
    # the interpreter may be, so an outer bwrap first shows the same folders under parents that anyone may enter.
    setpriv = shutil.which("setpriv") or "/usr/bin/setpriv"
    return [
        *(bwrap, "--die-with-parent", "--cap-drop", "ALL", "--cap-add", "CAP_SETUID", "--cap-add", "CAP_SETGID"),
        *("--bind", "/proc", "/proc", "--dev", "/dev", "--dir", "/tmp", *view),
        *("--ro-bind", setpriv, "/setpriv", "--ro-bind", bwrap, "/bwrap"),
        *("--", "/setpriv", "--reuid", NOBODY, "--regid", NOBODY, "--clear-groups", "--inh-caps=-all"),
        *("--", "/bwrap", *confined[1:]),
    ]


def _view(mounts: Iterable[str]) -> tuple[list[str], list[str]]:
    """The options that show the system's programs, Python and `mounts`, and the private folders that they cover."""
    real = Path(sys.executable).resolve()
    python: list[Path | str] = [
        *(Path(prefix, name) for prefix in (sys.base_prefix, sys.base_exec_prefix) for name in ("lib", "lib64")),
        *site.getsitepackages(),
        Path(sys.prefix, "pyvenv.cfg"),
        real,
    ]
    shown: dict[Path, list[str]] = {}
    for path in sorted({Path(each) for each in [*python, *_SYSTEM, *mounts]}):
        if path.exists():
            shown[path] = ["--ro-bind", str(path), str(path)]
    private = {Path(__file__).resolve().parents[3], Path(os.environ.get("REDRAFT_HOME") or "/").expanduser().resolve()}
    covered = [
        path / folder.relative_to(path.resolve())
        for folder in private - {path.resolve() for path in shown}
        for path in shown
        if folder.is_dir() and folder.is_relative_to(path.resolve())
    ]
    shown |= {path: ["--tmpfs", str(path)] for path in covered}
    # Of a virtual environment's bin folder only the interpreter is shown: people keep secrets in `activate`.
    shown.setdefault(Path(sys.executable), ["--symlink", str(real), sys.executable])
    options: list[str] = []
    for path in sorted(shown):
        holder = next((parent for parent in path.parents if parent in shown), None)
        if holder is None or holder in covered:
            options += [part for parent in reversed(path.parents[:-1]) for part in ("--dir", str(parent))]
        if holder is None or holder in covered or path in covered:
            options += shown[path]
    return options, [str(path) for path in dict.fromkeys(covered)]


_slots_lock = threading.Lock()


def _slots() -> threading.Semaphore:
    with _slots_lock:
        return _semaphore(os.environ.get("REDRAFT_SANDBOXES") or str(max(2, os.cpu_count() or 2)))


@cache
def _semaphore(size: str) -> threading.Semaphore:
    if not (size.isdecimal() and int(size)):
        raise LastingFault("REDRAFT_SANDBOXES must be a whole number from 1 up.")
    return threading.BoundedSemaphore(int(size))
