"""Store the demo's database as this release's fixture: python -m tests.system.releases.make VERSION"""

import base64
import gzip
import json
import signal
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import closing
from pathlib import Path

import yaml

from tests.support.environment import ROOT
from tests.support.processes import Installation, wait_for

ENCRYPTION_KEY = base64.urlsafe_b64encode(b"Only for the stored test fixture").decode()


def contents(site):
    """What a person can get out of an installation."""
    items = [json.loads(line) for line in site.run("export", "--format", "jsonl").stdout.splitlines()]
    return {"items": items, "config": yaml.safe_load(site.run("dump").stdout)}


def rows(file):
    with closing(sqlite3.connect(file)) as database:
        tables = database.execute("SELECT name FROM sqlite_master WHERE type = 'table' AND name LIKE 'reviews%'")
        return {table: database.execute(f"SELECT count(*) FROM {table}").fetchone()[0] for (table,) in list(tables)}


def main(version):
    with tempfile.TemporaryDirectory() as name, Installation(Path(name)) as site:
        site.environment["REDRAFT_ENCRYPTION_KEYS"] = ENCRYPTION_KEY
        server, file = site.serve("--demo"), Path(name, "home", "redraft.sqlite3")
        wait_for(lambda: not rows(file)["reviews_step"], "the demo's work")
        extras = [sys.executable, "-m", "tests.system.releases.extras"]
        subprocess.run(extras, env=site.environment, cwd=ROOT, check=True)
        Path(name, "sheet.csv").write_text("ticket,Shop\nIs my lamp late?,Leeds\nCan I change the shade?,York\n")
        site.run("submit", "desk", "sheet.csv")
        wait_for(lambda: not rows(file)["reviews_step"], "the sheet's drafts")
        server.stop(signal.SIGTERM)
        with closing(sqlite3.connect(file)) as database:
            database.executescript("VACUUM; PRAGMA wal_checkpoint(TRUNCATE)")
        expected = {**contents(site), "rows": rows(file)}
        here = Path(__file__).parent
        (here / f"{version}.sqlite3.gz").write_bytes(gzip.compress(file.read_bytes(), mtime=0))
        (here / f"{version}.json.gz").write_bytes(gzip.compress(json.dumps(expected).encode(), mtime=0))


if __name__ == "__main__":
    main(sys.argv[1])
