"""Redo 10,000 items on a running server: its time, the server's memory, and what an urgent item waits meanwhile.

python -m benchmarks.redo
"""

import re
import sqlite3
import statistics
import time
from contextlib import closing
from pathlib import Path

from tests.support.processes import Api, Installation

from .loop import installed, models

ITEMS = 10_000
PLAN = """
from reviews.engine.steps import bulk_runs
from reviews.features.redo import batches
from reviews.models import Item, Membership
bulk_runs.start(batches.plan(Membership.objects.filter(role="admin").first(), Item.objects.outdated()))
"""


def seconds_for_urgent_item(api: Api) -> float:
    started = time.monotonic()
    item = api.post("/items", json={"pipeline": "support", "inputs": {"ticket": "Ticket 0"}, "priority": 100}).json()
    while api.get(f"/items/{item['id']}").json()["state"] != "in_review":
        time.sleep(0.02)
    return time.monotonic() - started


def ask(site: Installation, query: str) -> int:
    with closing(sqlite3.connect(next(site.folder.rglob("*.sqlite3")), timeout=60)) as database:
        return database.execute(query).fetchone()[0]


def megabytes(pid: int) -> float:
    (peak,) = re.findall(r"VmHWM:\s+(\d+)", Path(f"/proc/{pid}/status").read_text())
    return int(peak) * 1024 / 1e6


def main() -> None:
    with models(0) as url, installed(url, critics=0) as site:
        pipeline = {"slug": "support", "provider": "local", "model": "writer", "task": "{{ ticket }}"}
        site.apply(pipelines=[pipeline | {"model": "mistyped", "paused": True}])
        site.run("submit", "support", "-", input="ticket\n" + "".join(f"Ticket {n}\n" for n in range(ITEMS)))
        with closing(sqlite3.connect(next(site.folder.rglob("*.sqlite3")))) as database, database:
            database.execute("DELETE FROM reviews_step")
            database.execute("UPDATE reviews_item SET state = 'failed'")
        site.apply(pipelines=[pipeline | {"paused": False}])
        server, api = site.serve(), site.api()
        idle = statistics.median(seconds_for_urgent_item(api) for _ in range(9))
        print(f"Idle: an urgent item takes {idle:.2f} s; the server has {megabytes(server.popen.pid):.0f} MB")
        started, urgent = time.monotonic(), []
        site.run("shell", "--command", PLAN)
        while ask(site, "SELECT count(*) FROM reviews_step"):
            urgent.append(seconds_for_urgent_item(api))
            time.sleep(5)
        redone = ask(site, "SELECT count(*) FROM reviews_redorow r JOIN reviews_revision d ON d.item_id = r.item_id")
        print(
            f"{redone:,} items redone in {time.monotonic() - started:.0f} s; peak {megabytes(server.popen.pid):.0f} MB"
        )
        print(f"An urgent item: {statistics.median(urgent):.2f} s, at worst {max(urgent):.2f} s of {len(urgent)}")


if __name__ == "__main__":
    main()
