"""Each probe is aimed at a file or a loopback server that the test itself sets up."""

import os
import shutil
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil
import pytest

from agents.critics.code import sandbox as module
from agents.critics.code.sandbox import PROCESSES, Limits, Sandbox, self_test
from tests.support.environment import ROOT

pytestmark = pytest.mark.usefixtures("sandbox")


def python(code, *arguments, box=None):
    return (box or Sandbox()).run([sys.executable, "-c", code, *map(str, arguments)], {})


def visible(*paths, box=None):
    return python("import os, sys; print(*filter(os.path.exists, sys.argv[1:]))", *paths, box=box).output.split()


@pytest.fixture
def folder(tmp_path):
    """One that any user may read, so that only the sandbox keeps it out of sight."""
    (place := tmp_path / "shown").mkdir(mode=0o755)
    return place


def test_it_sees_installed_packages_but_no_host_files_or_checkout(folder):
    (secret := folder / "secret").write_text("x")
    activate = Path(sys.executable).with_name("activate")
    assert visible(secret, ROOT / "manage.py", __file__, activate, pytest.__file__) == [pytest.__file__]


def test_the_data_folder_is_hidden_even_inside_a_folder_that_is_shown(folder, monkeypatch):
    (home := folder / "home").mkdir()
    for file in (home / "key", folder / "tool"):
        file.write_text("x")
    monkeypatch.setenv("REDRAFT_HOME", str(home))
    assert visible(home / "key", folder / "tool", box=Sandbox(mounts=[str(folder)])) == [str(folder / "tool")]


def test_a_virtual_environment_inside_the_checkout_shows_nothing_else_of_it(folder):
    shutil.copytree(ROOT / "agents", folder / "agents")
    (folder / ".env").write_text("SECRET=x")
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", folder / ".venv"], check=True)
    (packages,) = (folder / ".venv/lib").glob("*/site-packages")
    (packages / "installed.py").write_text("")
    probe = f"import installed, os; print(os.listdir({str(folder)!r}), os.getuid() != 0)"
    host = f"from {module.__name__} import *; print(Sandbox().run([sys.executable, '-c', {probe!r}], {{}}).output)"
    environment = {"PATH": os.environ["PATH"], "PYTHONPATH": str(Path(pytest.__file__).parents[1])}
    done = subprocess.run([folder / ".venv/bin/python", "-c", host], cwd=folder, env=environment, capture_output=True)
    assert done.stdout.strip() == b"['.venv'] True", done.stderr


def test_it_gets_none_of_the_workers_environment(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-planted")
    output = python("import os; print(os.environ)").output
    assert "PATH" in output
    assert "sk-planted" not in output


def test_it_cannot_reach_a_server_on_the_hosts_loopback():
    with socket.create_server(("127.0.0.1", 0)) as server:
        run = python(f"import socket; socket.create_connection({server.getsockname()}, 5)")
    assert "ConnectionRefusedError" in run.output


def test_it_cannot_write_to_a_folder_that_is_shown_and_its_own_files_do_not_last(folder):
    folder.chmod(0o777)
    run = python(
        "import sys; open('/tmp/left', 'w'); open(sys.argv[1], 'w')", folder / "x", box=Sandbox(mounts=[folder])
    )
    assert "Read-only file system" in run.output
    assert (list(folder.iterdir()), visible("/tmp/left")) == ([], [])


def test_processes_are_limited_and_none_outlives_the_run():
    marker = f"86.{os.getpid()}"
    run = python(f"import subprocess\nfor n in range({PROCESSES + 5}): subprocess.Popen(['sleep', '{marker}'])")
    assert "BlockingIOError" in run.output
    assert not [each for each in psutil.process_iter(["cmdline"]) if marker in (each.info["cmdline"] or ())]


def test_memory_is_limited_over_all_processes_together():
    code = "import os, time\nos.fork(); os.fork(); held = b'x' * 60_000_000; time.sleep(30)"
    assert python(code, box=Sandbox(Limits(memory_mb=128))).stopped == "used more than 128 MB of memory"


def test_output_and_disk_are_limited():
    run = python("for n in range(3000): print('x' * 1000)")
    assert (run.stopped, len(run.output) < 9000) == ("printed more than 1 MB", True)
    assert "No space left" in python("for n in range(10): open(f'/tmp/{n}', 'wb').write(bytes(10**7))").output


def test_only_so_many_run_at_once(monkeypatch):
    monkeypatch.setenv("REDRAFT_SANDBOXES", "1")
    code = "import time; print(time.time()); time.sleep(0.2); print(time.time())"
    with ThreadPoolExecutor(3) as pool:
        spans = sorted([float(each) for each in run.output.split()] for run in pool.map(python, [code] * 3))
    moments = [moment for span in spans for moment in span]
    assert moments == sorted(moments)
    assert moments[-1] <= time.time()


@pytest.mark.parametrize(
    ("script", "cause"),
    [
        (None, "bubblewrap is not installed"),
        ("echo 'bwrap: No permissions to create a new namespace' >&2; exit 1", "No permissions"),
    ],
)
def test_without_a_working_sandbox_the_critic_is_an_error_and_nothing_runs(check, folder, monkeypatch, script, cause):
    if script:
        (folder / "bwrap").write_text(f"#!/bin/sh\n{script}")
        (folder / "bwrap").chmod(0o755)
    monkeypatch.setenv("PATH", str(folder))
    self_test.cache_clear()
    critique = check(f"open({str(folder / 'ran')!r}, 'w')")
    assert (critique.outcome, (folder / "ran").exists()) == ("error", False)
    assert cause in critique.error
    assert "docs/code-critic.md" in critique.error


def test_the_self_test_notices_a_file_of_the_host(folder, monkeypatch):
    monkeypatch.setattr(module, "_SYSTEM", [*module._SYSTEM, str(folder)])
    monkeypatch.setattr(module.tempfile, "tempdir", str(folder))
    self_test.cache_clear()
    with pytest.raises(module.LastingFault, match="A file of the host is visible"):
        self_test()
