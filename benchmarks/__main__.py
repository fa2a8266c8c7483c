"""Run every benchmark that needs no real model, one after another. On two quiet cores it takes about an hour."""

import argparse
import os
import platform
import subprocess
import sys
import time

commands = [
    *([name] for name in ("loop", "statements", "write_lock", "fairness", "redo", "redraft", "review_screen")),
    ["review_screen", "--stages"],
    *([name] for name in ("items_page", "importing", "insights", "scale", "storage", "faults")),
]

parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
data = parser.add_argument_group("public data", "A benchmark is left out unless its data is given.")
data.add_argument("--access-log", metavar="FILE", help="a web server's log in the combined format, for the routers")
data.add_argument("--humaneval", metavar="FILE", help="HumanEval.jsonl.gz, for the code critic")
data.add_argument("--banking77", metavar="FILE", help="its test.csv, for the search of examples")
data.add_argument("--csv-spectrum", metavar="FOLDER", help="with --banking77, for the exactness of imports")
data.add_argument(
    "--gsm8k", metavar="FILE", help="example_model_solutions.jsonl, for backtests and the arithmetic rule"
)
data.add_argument("--ifeval", metavar=("PROMPTS", "VERDICTS"), nargs=2, default=[None], help="for the rules")
options = parser.parse_args()

with_data = [
    ["routing", options.access_log],
    ["humaneval", options.humaneval],
    ["search", options.banking77],
    ["reading", options.csv_spectrum, options.banking77],
    ["backtest", options.gsm8k, "--problems", "300"],
    ["arithmetic", options.gsm8k, "--rows", ":300"],
    ["ifeval", *options.ifeval],
]
commands += filter(all, with_data)

print(f"Python {platform.python_version()} on {platform.platform()}, {os.cpu_count()} cores")
failed = []
for name, *arguments in commands:
    print("\n==", name, *arguments, flush=True)
    started = time.monotonic()
    if subprocess.run([sys.executable, "-m", f"benchmarks.{name}", *arguments]).returncode:
        failed.append(name)
    print(f"({time.monotonic() - started:.0f} s)", flush=True)
sys.exit(f"Failed: {', '.join(failed)}" if failed else 0)
