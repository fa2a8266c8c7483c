import subprocess
import sys

from tests.support.environment import ROOT, program


def test_a_short_fault_run_breaks_no_promise():
    program("initdb"), program("redis-server", "valkey-server")
    command = [sys.executable, "-m", "benchmarks.faults", "--items", "40", "--outage", "8"]
    result = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
