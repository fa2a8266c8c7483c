"""Check `redraft submit` against two public data sets, which are not in this repository.

python -m benchmarks.reading CSV_SPECTRUM_FOLDER BANKING77_TEST_CSV

csv-spectrum (github.com/max-mapper/csv-spectrum) pairs CSV files with the JSON that its maintainers expect.
banking77 (Casanueva et al. 2020, arXiv:2003.04807) has support queries in the columns text and category.
"""

import argparse
import csv
import json
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

from tests.support.environment import clean_environment

from .importing import MANAGE


def redraft(home: str, *arguments: str | Path, text: str = "") -> str:
    environment = clean_environment() | {"REDRAFT_HOME": home}
    command = [sys.executable, MANAGE, *arguments]
    done = subprocess.run(command, env=environment, input=text, capture_output=True, encoding="utf-8")
    if done.returncode:
        sys.exit(done.stderr)
    return done.stdout


def pipeline(slug: str, names: list[str]) -> dict[str, object]:
    """Its inputs are optional, since a pair has empty cells."""
    inputs = [{"name": name, "required": False} for name in names]
    return {"slug": slug, "provider": "sample", "task": "Reply.", "inputs": inputs}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("spectrum", type=Path)
    parser.add_argument("banking", type=Path)
    options = parser.parse_args()
    pairs = {path.stem: json.loads(path.read_bytes()) for path in sorted((options.spectrum / "json").glob("*.json"))}
    with options.banking.open(encoding="utf-8", newline="") as file:
        queries = [({"text": row["text"]}, {"category": row["category"]}) for row in csv.DictReader(file)]
    with tempfile.TemporaryDirectory() as home:
        run = partial(redraft, home)
        pipelines = [pipeline(name, list(rows[0])) for name, rows in pairs.items()]
        run("apply", "-", text=json.dumps({"pipelines": [*pipelines, pipeline("banking", ["text"])]}))
        wrong = []
        for name, rows in pairs.items():
            lines = run("submit", name, options.spectrum / "csvs" / f"{name}.csv", "--dry-run").splitlines()
            if list(map(json.loads, lines)) != rows:
                wrong.append(name)
        print(f"csv-spectrum: {len(pairs) - len(wrong)} of {len(pairs)} pairs read exactly.", *wrong)
        for _ in range(2):
            print(run("submit", "banking", options.banking), end="")
        stored = [(item["inputs"], item["metadata"]) for item in map(json.loads, run("export").splitlines())]
        print(f"banking77: {len(stored):,} items from {len(queries):,} rows; equal: {stored == queries}")
    sys.exit(bool(wrong) or not pairs or stored != queries)


if __name__ == "__main__":
    main()
