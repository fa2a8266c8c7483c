"""What an item adds to an SQLite database, and how long a large database of the first release takes to migrate.

python -m benchmarks.storage [--manage OTHER_CHECKOUT/manage.py]
"""

import argparse
import gzip
import signal
import sqlite3
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path
from typing import Any

from tests.support.environment import ROOT
from tests.support.processes import Installation

from .loop import models, wait_for_workers

ITEMS = 200
MIGRATED = 100_000
TICKET = "My lamp came with a cracked shade, and I would like to know what happens next. " * 6
GUIDE = "\n\n".join(f"Rule {letter}: say in plain words what we will do, and by when." for letter in "abcdefghij" * 20)
COPIED = ("item", "revision", "critique", "decision", "event", "modelcall", "searchtext")


def file_of(site: Installation) -> Path:
    return site.folder / "home" / "redraft.sqlite3"


def size_of(site: Installation) -> int:
    with closing(sqlite3.connect(file_of(site))) as database:
        database.executescript("VACUUM; PRAGMA wal_checkpoint(TRUNCATE)")
    return file_of(site).stat().st_size


def kilobytes_an_item(manage: Path, **settings: Any) -> float:
    """Three model critics, and the rewrites of `benchmarks.loop`."""
    options: dict[str, Any] = {"command": (sys.executable, str(manage)), "REDRAFT_OUTBOUND_ALLOW": "127.0.0.1"}
    with models() as url, tempfile.TemporaryDirectory() as folder, Installation(Path(folder), **options) as site:
        critics = [{"slug": f"c{n}", "kind": "llm", "model": "judge", "prompt": f"Critic {n}"} for n in range(3)]
        pipeline = {"slug": "support", "provider": "local", "model": "writer", "task": "{{ ticket }}", **settings}
        site.apply(
            providers=[{"slug": "local", "base_url": url}],
            critics=critics,
            pipelines=[pipeline | {"critics": [each["slug"] for each in critics]}],
        )
        api, empty = site.api(), size_of(site)
        server = site.serve()
        for number in range(ITEMS):
            api.submit(ticket=f"Ticket {number}. {TICKET}")
        wait_for_workers(api)
        server.stop(signal.SIGTERM)
        return (size_of(site) - empty) / ITEMS / 1000


def multiply(database: sqlite3.Connection, times: int) -> None:
    """Copy every item and its records, each copy with ids of its own."""
    for table in (f"reviews_{name}" for name in COPIED):
        columns = [row[1] for row in database.execute(f"PRAGMA table_info({table})")]
        keys = {row[3] for row in database.execute(f"PRAGMA foreign_key_list({table})") if row[2][8:] in COPIED}
        made = {name: f"{name} + copy * 100000" for name in ("id", "position", *keys)}
        made |= {"public_id": "lower(hex(randomblob(12)))", "external_id": "''"}
        values = ", ".join(made.get(name, f'"{name}"') for name in columns)
        of_items = "WHERE item_id IS NOT NULL" if "item_id" in columns else ""
        database.execute(
            f"WITH RECURSIVE copies(copy) AS (SELECT 1 UNION ALL SELECT copy + 1 FROM copies WHERE copy < {times}) "
            f"INSERT INTO {table} SELECT {values} FROM copies, {table} {of_items}"
        )


def migration() -> None:
    with tempfile.TemporaryDirectory() as folder, Installation(Path(folder)) as site:
        file_of(site).parent.mkdir()
        file_of(site).write_bytes(gzip.decompress((ROOT / "tests/system/releases/0.1.0.sqlite3.gz").read_bytes()))
        with closing(sqlite3.connect(file_of(site))) as database, database:
            count = "SELECT count(*) FROM reviews_item"
            multiply(database, MIGRATED // database.execute(count).fetchone()[0])
            (items,) = database.execute(count).fetchone()
        megabytes, started = file_of(site).stat().st_size / 1e6, time.monotonic()
        site.run("migrate")
        print(f"Migrating {items:,} items of 0.1.0, in {megabytes:,.0f} MB: {time.monotonic() - started:.0f} s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--manage", type=Path, help="measure another checkout's items instead")
    other = parser.parse_args().manage
    manage = other or ROOT / "manage.py"
    print(f"An item: {kilobytes_an_item(manage):.1f} kB", flush=True)
    guide = [{"title": "Style guide", "text": GUIDE}]
    print(
        f"With a reference of {len(GUIDE):,} characters: {kilobytes_an_item(manage, references=guide):.1f} kB",
        flush=True,
    )
    if not other:
        migration()


if __name__ == "__main__":
    main()
