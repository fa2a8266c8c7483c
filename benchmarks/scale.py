"""Whether pages stay quick as PostgreSQL fills: the same requests at 10,000 and at 1,000,000 items.

python -m benchmarks.scale [ITEMS]
"""

import re
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import httpx2
import psycopg

from tests.support.processes import PASSWORD, Installation, Postgres

OPEN_ITEMS = 1000
RUNS = 25


def grow(database: str, first: int, last: int) -> None:
    """Copy the first item as number `first` to `last`. The newest are in review and the rest approved."""
    with psycopg.connect(database, autocommit=True) as connection:

        def copy(table: str, **values: str) -> None:
            query = (
                "SELECT column_name FROM information_schema.columns WHERE table_name = %s AND is_generated = 'NEVER'"
            )
            columns = [name for (name,) in connection.execute(query, [table])]
            chosen = ", ".join(values.get(name, f'"{name}"') for name in columns)
            names = ", ".join(f'"{name}"' for name in columns)
            connection.execute(
                f"INSERT INTO {table} ({names}) SELECT {chosen} FROM {table}, generate_series({first}, {last}) n"
                " WHERE id = 1"
            )

        connection.execute("SET session_replication_role = replica")
        connection.execute("UPDATE reviews_item SET state = 'approved', closed_at = now() WHERE closed_at IS NULL")
        waiting = f"n > {last - OPEN_ITEMS}"
        copy(
            "reviews_item",
            id="n",
            shown_id="n",
            public_id="translate(left(md5(n::text), 24), '0189', 'wxyz')",
            external_id="'T-' || n",
            state=f"CASE WHEN {waiting} THEN 'in_review' ELSE 'approved' END",
            closed_at=f"CASE WHEN {waiting} THEN NULL ELSE now() END",
        )
        copy("reviews_revision", id="n", item_id="n")
        copy("reviews_searchtext", id="n", item_id="n", text="'t-' || n || ' order ' || md5(n::text) || text")
        connection.execute("VACUUM ANALYZE")


def measure(site: Installation, browser: httpx2.Client, decide: Callable[[], Callable[[], object]]) -> dict[str, float]:
    def get(path: str) -> Callable[[], Callable[[], object]]:
        return lambda: lambda: browser.get(site.url + path, follow_redirects=True).raise_for_status()

    requests = {
        "next item": get("/review/"),
        "list": get("/items/"),
        "search, an external id": get("/items/?q=T-5000"),
        "search, a common word": get("/items/?q=lamp"),
        "search, no match": get("/items/?q=chandelier"),
        "decision": decide,
    }
    medians = {}
    for name, prepare in requests.items():
        times = []
        for _ in range(RUNS):
            request, started = prepare(), time.perf_counter()
            request()
            times.append((time.perf_counter() - started) * 1000)
        medians[name] = statistics.median(times)
    return medians


def main() -> None:
    most = int(sys.argv[1]) if sys.argv[1:] else 1_000_000
    with tempfile.TemporaryDirectory() as folder, Postgres() as postgres:
        database = postgres.new_database()
        with Installation(Path(folder), DATABASE_URL=database) as site:
            site.apply(pipelines=[{"slug": "support"}])
            site.serve()
            api = site.api()
            body = {"pipeline": "support", "draft": "Hello, your lamp ships today. " * 10}
            api.settled(api.post("/items", json=body).json()["id"])
            browser = httpx2.Client(trust_env=False, timeout=120)
            login = f"{site.url}/accounts/login/"
            token = re.findall(r'csrfmiddlewaretoken" value="(\w+)', browser.get(login).text)[0]
            browser.post(login, data={"login": "admin@example.com", "password": PASSWORD, "csrfmiddlewaretoken": token})

            def decide() -> Callable[[], object]:
                (item,) = api.get("/items?state=in_review&limit=1").json()["results"]
                return lambda: api.decide(item, "approve").raise_for_status()

            grow(database, 2, 10_000)
            small = measure(site, browser, decide)
            grow(database, 10_001, most)
            for name, large in measure(site, browser, decide).items():
                print(f"{name}: {small[name]:.0f} ms at 10,000, {large:.0f} ms at {most:,}: {large / small[name]:.1f}x")


if __name__ == "__main__":
    main()
