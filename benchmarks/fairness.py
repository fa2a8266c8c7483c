"""How much longer one item takes behind a slow provider's backlog, and behind an import, than on an idle server.

python -m benchmarks.fairness
"""

import statistics
import time

from tests.support.processes import Api, Installation

from .loop import installed, models

SLOW_SECONDS = 20
SLOW_ITEMS = 48
ROWS = 5000
TRIES = 9


def seconds_for_items(api: Api) -> list[float]:
    """From submitting to review, for each of several items in turn. A writer's and a critic's call take 1 s each."""
    times = []
    for number in range(TRIES):
        started = time.monotonic()
        item = api.submit(ticket=f"Ticket {number * 10}")
        while api.get(f"/items/{item}").json()["state"] != "in_review":
            time.sleep(0.05)
        times.append(time.monotonic() - started)
    return times


def start_slow_backlog(site: Installation, api: Api, slow_url: str) -> None:
    site.apply(
        providers=[{"slug": "slow", "base_url": slow_url}],
        pipelines=[{"slug": "slow", "provider": "slow", "model": "writer", "task": "{{ ticket }}"}],
    )
    for number in range(SLOW_ITEMS):
        api.submit("slow", ticket=f"Ticket {number}")


def start_import(site: Installation) -> None:
    """Into the pipeline of the measured items, so that they share its provider too."""
    rows = site.folder / "rows.csv"
    rows.write_text("ticket\n" + "".join(f"Ticket {number * 10}\n" for number in range(ROWS)))
    site.run("submit", "support", str(rows))


def measure(name: str, *, production: bool) -> None:
    with models(1) as url, models(SLOW_SECONDS) as slow_url, installed(url, critics=1, production=production) as site:
        site.serve()
        api = site.api()
        idle = statistics.median(seconds_for_items(api))
        print(f"{name}: idle: {idle:.2f} s")
        loads = {
            f"behind {SLOW_ITEMS} items with calls of {SLOW_SECONDS} s": lambda: start_slow_backlog(
                site, api, slow_url
            ),
            f"behind those and an import of {ROWS:,} rows": lambda: start_import(site),
        }
        for load, start in loads.items():
            start()
            extra = [seconds - idle for seconds in seconds_for_items(api)]
            print(f"{name}: {load}: {statistics.median(extra):+.2f} s, at worst {max(extra):+.2f} s of {TRIES}")


if __name__ == "__main__":
    measure("embedded", production=False)
    measure("production", production=True)
