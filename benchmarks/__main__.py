"""Run every speed benchmark, one after another. Run it on a quiet machine; it takes most of an hour."""

import argparse
import os
import platform
import subprocess
import sys
from pathlib import Path

ENGINE = ("loop", "statements", "write_lock", "fairness", "redo")
PLAIN = (*ENGINE, "review_screen", "redraft", "items_page", "importing", "insights", "scale", "storage")

parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
parser.add_argument("--access-log", type=Path, help="a web server's log in the combined format, for the routers")
parser.add_argument("--humaneval", type=Path, help="HumanEval.jsonl.gz, for the code critic")
parser.add_argument("--banking77", type=Path, help="its test.csv, for the search of examples")
options = parser.parse_args()

commands: list[list[str]] = [[name] for name in PLAIN]
commands += [["routing", str(options.access_log)]] if options.access_log else []
commands += [["humaneval", str(options.humaneval)]] if options.humaneval else []
commands += [["search", str(options.banking77)]] if options.banking77 else []
print(f"Python {platform.python_version()} on {platform.platform()}, {os.cpu_count()} cores")
failed = []
for name, *arguments in commands:
    print(f"\n== {name}", flush=True)
    if subprocess.run([sys.executable, "-m", f"benchmarks.{name}", *arguments]).returncode:
        failed.append(name)
sys.exit(f"Failed: {', '.join(failed)}" if failed else 0)
