"""Time and peak memory of `redraft submit` and `redraft export` on SQLite, and how long another writer waits meanwhile.

python -m benchmarks.importing [--rows 10000 100000] [--format csv|jsonl|json|xlsx]
"""

import argparse
import csv
import json
import os
import random
import sqlite3
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

import openpyxl

from tests.support.environment import clean_environment

MANAGE = Path(__file__).parent.parent / "manage.py"
CONFIG = """
providers: [{slug: local, base_url: "http://127.0.0.1:9/v1", api_key: none}]
pipelines: [{slug: support, provider: local, model: writer, task: "Reply to {{ customer }}: {{ ticket }}"}]
"""
ADD_REVISIONS = """
INSERT INTO reviews_revision
  (item_id, number, text, has_fields, provider, model, files, report, trace, scope, origin, purpose, created_at)
SELECT id, 1, ?, 1, '', '', '{}', '{}', '[]', '[]', 'model', 'first', created_at FROM reviews_item
"""
APPROVE = """
UPDATE reviews_item SET state = 'approved', closed_at = created_at,
  shown_id = (SELECT id FROM reviews_revision WHERE item_id = reviews_item.id)
"""
WORDS = ["lamp", "order", "late", "refund", "charged", "twice", "please", "the", "my", "café", "broken,", "“urgent”"]


def rows(count: int) -> Iterator[dict[str, str]]:
    """Every second row has an external id. A ticket has about 250 characters."""
    choose = random.Random(0)
    for number in range(count):
        yield {
            "external_id": f"T-{number}" if number % 2 else "",
            "customer": f"Customer {number}",
            "ticket": " ".join(choose.choices(WORDS, k=40)),
            "channel": choose.choice(["email", "chat"]),
        }


def write(path: Path, count: int) -> None:
    columns = list(next(rows(1)))
    if path.suffix == ".xlsx":
        book = openpyxl.Workbook(write_only=True)
        sheet = book.create_sheet()
        sheet.append(columns)
        for row in rows(count):
            sheet.append(list(row.values()))
        book.save(path)
        return
    with path.open("w", encoding="utf-8", newline="") as file:
        if path.suffix == ".csv":
            writer = csv.DictWriter(file, columns)
            writer.writeheader()
            writer.writerows(rows(count))
        elif path.suffix == ".jsonl":
            file.writelines(json.dumps(row, ensure_ascii=False) + "\n" for row in rows(count))
        else:
            file.writelines("[,"[bool(index)] + json.dumps(row) for index, row in enumerate(rows(count)))
            file.write("]")


def run(home: Path, *arguments: str | Path) -> str:
    """Run a command, and return its seconds, CPU seconds and peak megabytes as cells of a table."""
    started, environment = time.monotonic(), clean_environment() | {"REDRAFT_HOME": str(home)}
    with tempfile.TemporaryFile() as errors:
        command = [sys.executable, MANAGE, *arguments]
        process = subprocess.Popen(command, env=environment, stdout=subprocess.DEVNULL, stderr=errors)
        _, process.returncode, usage = os.wait4(process.pid, 0)
        if process.returncode:
            errors.seek(0)
            sys.exit(errors.read().decode())
    megabytes = usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e6 / 1024)
    return f"{time.monotonic() - started:.1f} | {usage.ru_utime + usage.ru_stime:.1f} | {megabytes:.0f}"


def take_the_write_lock(database: Path, waits: list[float], done: threading.Event) -> None:
    with closing(sqlite3.connect(database, timeout=60, isolation_level=None)) as connection:
        while not done.wait(0.2):
            started = time.monotonic()
            connection.execute("BEGIN IMMEDIATE")
            waits.append(time.monotonic() - started)
            connection.execute("COMMIT")


def approve_all(database: Path) -> None:
    """Straight in the tables, since drafting so many items would take an hour."""
    fields = json.dumps({f"field_{number}": " ".join(WORDS * 2) for number in range(6)}, ensure_ascii=False)
    with closing(sqlite3.connect(database)) as connection, connection:
        connection.execute(ADD_REVISIONS, [fields])
        connection.execute(APPROVE)


def measure(count: int, suffix: str) -> None:
    with tempfile.TemporaryDirectory() as folder:
        home = Path(folder)
        file, config, database = home / f"rows.{suffix}", home / "config.yaml", home / "redraft.sqlite3"
        config.write_text(CONFIG)
        write(file, count)
        run(home, "apply", config)
        waits: list[float] = [0]
        done = threading.Event()
        other = threading.Thread(target=take_the_write_lock, args=[database, waits, done], daemon=True)
        other.start()
        first = run(home, "submit", "support", file)
        done.set()
        other.join()
        print(f"| import {count:,} rows of {suffix} | {first} | {max(waits):.2f} |", flush=True)
        print(f"| the same file again | {run(home, 'submit', 'support', file)} | |", flush=True)
        print(f"| export as CSV | {run(home, 'export', '--format', 'csv')} | |", flush=True)
        approve_all(database)
        for format in ("xlsx", "sheet-csv"):
            sheet = run(home, "export", "--format", format)
            print(f"| the sheet with six approved fields, as {format} | {sheet} | |", flush=True)
        with closing(sqlite3.connect(database)) as connection:
            (stored,) = connection.execute("SELECT count(*) FROM reviews_item").fetchone()
        if stored != count:
            sys.exit(f"{stored:,} items were stored, not {count:,}.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, nargs="+", default=[10_000, 100_000])
    parser.add_argument("--format", choices=["csv", "jsonl", "json", "xlsx"], default="csv")
    options = parser.parse_args()
    print("| Command | Seconds | CPU seconds | Peak MB | Another writer's longest wait, s |\n|---|--:|--:|--:|--:|")
    for count in options.rows:
        measure(count, options.format)


if __name__ == "__main__":
    main()
