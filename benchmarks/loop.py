"""The loop's cost, speed and size, against a loopback model server in another process.

python -m benchmarks.loop [cpu] [throughput] [latency] [workers] [footprint]
"""

import multiprocessing
import re
import sqlite3
import statistics
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import Any

import httpx2
import psutil
import psycopg

from tests.support.model_server import ModelServer, fails, passes, prompt_of
from tests.support.processes import Api, Installation, Postgres, Process, Redis, free_port, wait_for

from . import baselines

ITEMS = 200
CONNECTIONS = "SELECT count(*) FROM pg_stat_activity WHERE application_name LIKE 'worker%' GROUP BY application_name"


def _answer(delay: float, body: Any) -> Any:
    """Ticket N needs no rewrite if N ends in 0 to 5, one if in 6 to 8, and two if in 9."""
    time.sleep(delay)
    prompt = prompt_of(body)
    ticket = int(re.findall(r"Ticket (\d+)", prompt)[0])
    round = int(found[-1]) if (found := re.findall(r"Version (\d+)", prompt)) else 0
    if body["model"] == "writer":
        return f"Version {round + 1}. " + " ".join(f"word{round}x{number}" for number in range(60))
    rewrites = (ticket % 10 > 5) + (ticket % 10 > 8)
    return fails("Too curt") if "Critic 0" in prompt and round <= rewrites else passes()


def _serve_models(port: int, delay: float) -> None:
    with ModelServer(port) as server:
        server.script("*", partial(_answer, delay))
        while True:
            time.sleep(1)
            for log in (server.requests, server.headers, server.paths, server.bodies):
                log.clear()


@contextmanager
def models(delay: float = 0) -> Iterator[str]:
    process = multiprocessing.Process(target=_serve_models, args=(port := free_port(), delay), daemon=True)
    process.start()
    try:
        time.sleep(0.5)
        yield f"http://127.0.0.1:{port}/v1"
    finally:
        process.kill()


@contextmanager
def installed(url: str, *, critics: int, production: bool = False, **environment: str) -> Iterator[Installation]:
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        if production:
            environment["DATABASE_URL"] = stack.enter_context(Postgres()).new_database()
            environment["REDIS_URL"] = stack.enter_context(Redis(folder)).url
        site = stack.enter_context(Installation(folder, REDRAFT_OUTBOUND_ALLOW="127.0.0.1", **environment))
        judges = [{"slug": f"c{n}", "kind": "llm", "model": "judge", "prompt": f"Critic {n}"} for n in range(critics)]
        pipeline = {"slug": "support", "provider": "local", "model": "writer", "task": "{{ ticket }}"}
        site.apply(
            providers=[{"slug": "local", "base_url": url}],
            critics=judges,
            pipelines=[{**pipeline, "critics": [judge["slug"] for judge in judges], "check_comments": False}],
        )
        yield site


def submit(api: Api, numbers: range) -> None:
    for start in range(0, len(numbers), 100):
        items = [{"pipeline": "support", "inputs": {"ticket": f"Ticket {n}"}} for n in numbers[start : start + 100]]
        api.post("/items/batch", json={"items": items}).raise_for_status()


def wait_for_workers(api: Api) -> None:
    def idle() -> bool:
        time.sleep(0.5)
        states = ("drafting", "checking", "drafting")
        return not any(api.get(f"/items?state={state}&limit=1").json()["results"] for state in states)

    wait_for(idle, "the workers", timeout=3600)


def in_review(api: Api) -> list[dict[str, Any]]:
    return list(api.get("/items?state=in_review&limit=200").json()["results"])


def cpu_seconds(process: Process) -> float:
    return float(sum(psutil.Process(process.popen.pid).cpu_times()[:2]))


def cpu() -> None:
    def through_redraft(api: Api, numbers: range) -> None:
        submit(api, numbers)
        wait_for_workers(api)
        for index, item in enumerate(in_review(api)):
            api.decide(item, "reject" if index % 10 == 0 else "approve", comment="Shorter.").raise_for_status()
        wait_for_workers(api)
        for item in in_review(api):
            api.decide(item, "approve").raise_for_status()

    with models() as url, installed(url, critics=3) as site:
        server, api = site.serve(), site.api()
        runs: dict[str, tuple[Callable[[range], None], Callable[[], float]]] = {
            "Redraft, embedded": (partial(through_redraft, api), partial(cpu_seconds, server)),
            "Bare thread pool": (baselines.bare(url), time.process_time),
        }
        try:
            runs["LangGraph"] = (baselines.langgraph(url, site.folder / "graph.sqlite3"), time.process_time)
        except ImportError:
            print("LangGraph is not installed; the extra `bench` brings it.")
        times = defaultdict(list)
        # Taking turns spreads the machine's changing speed over all of them. The first round only warms up.
        for tickets in (range(20), *(range(start, start + ITEMS) for start in (1000, 2000, 3000))):
            for name, (run, clock) in runs.items():
                before = clock()
                run(tickets)
                times[name].append((clock() - before) / ITEMS * 1000)
        for name, (_, *each) in times.items():
            print(f"cpu: {name}: {statistics.median(each):.1f} ms an item ({min(each):.1f} to {max(each):.1f})")


def _steady_rate(site: Installation, api: Api, items: int) -> tuple[float, int]:
    """Model calls a second while every thread has work, and the most database connections that one worker had."""
    url, most = site.environment.get("DATABASE_URL"), 0
    submit(api, range(0, items * 10, 10))
    database: Any = (
        psycopg.connect(url, autocommit=True) if url else sqlite3.connect(site.folder / "home/redraft.sqlite3")
    )
    with closing(database):

        def done() -> bool:
            nonlocal most
            time.sleep(0.5)
            most = max([most, *(count for (count,) in (database.execute(CONNECTIONS) if url else ()))])
            return not database.execute("SELECT 1 FROM reviews_step LIMIT 1").fetchall()

        wait_for(done, "the workers", timeout=600)
        calls = database.execute("SELECT created_at FROM reviews_modelcall ORDER BY 1").fetchall()
    middle = [datetime.fromisoformat(str(end)) for (end,) in calls[len(calls) // 5 : -len(calls) // 5]]
    return (len(middle) - 1) / (middle[-1] - middle[0]).total_seconds(), most


def _rate(*, workers: int, threads: int, critics: int, items: int) -> tuple[float, int]:
    """With calls of two seconds. No `workers` means the embedded set-up."""
    with (
        models(2) as url,
        installed(url, critics=critics, production=bool(workers), REDRAFT_CONCURRENCY=str(threads)) as site,
    ):
        site.serve(*["--no-worker"] * bool(workers))
        api = site.api()
        for number in range(workers):
            site.environment["PGAPPNAME"] = f"worker{number}"
            site.start("worker").expect("Working on")
        return _steady_rate(site, api, items)


def throughput() -> None:
    # A thread has one call in flight while it writes, and one for each critic while it checks.
    for workers, threads, critics in ((0, 100, 3), (2, 50, 3), (0, 200, 1), (2, 100, 1)):
        rate, _ = _rate(workers=workers, threads=threads, critics=critics, items=1000)
        name = f"{workers} workers" if workers else "embedded"
        print(f"throughput: {name}, {critics} critics, 200 calls in flight: {rate:.0f} of an ideal 100 calls a second")


def workers() -> None:
    results = {count: _rate(workers=count, threads=10, critics=1, items=100 * count) for count in (1, 2, 4)}
    for count, (rate, connections) in results.items():
        linear = rate / (results[1][0] * count)
        print(f"workers: {count}: {rate:.1f} calls a second, {linear:.0%} of linear, {connections} connections at most")


def latency() -> None:
    for name, production in {"embedded": False, "production": True}.items():
        with models(1) as url, installed(url, critics=3, production=production) as site:
            site.serve()
            api, extra = site.api(), []
            for number in range(11):
                started = time.time()
                id = api.submit(ticket=f"Ticket {number * 10}")
                time.sleep(2.5)
                api.settled(id)
                ready = api.get("/events?type=item.ready&limit=200").json()["results"][-1]["timestamp"]
                extra.append((datetime.fromisoformat(ready).timestamp() - started - 2) * 1000)
            print(f"latency: {name}: {statistics.median(extra[1:]):.0f} ms beyond the model's 2 s (median of 10)")


def footprint() -> None:
    def memory(process: Process) -> str:
        return f"{psutil.Process(process.popen.pid).memory_info().rss / 2**20:.0f} MiB"

    with tempfile.TemporaryDirectory() as folder, Installation(Path(folder)) as site:
        server = site.serve()
        httpx2.get(server.expect(r"link: (\S+)")[1], trust_env=False).raise_for_status()
        print(f"footprint: first start to first page: {cpu_seconds(server):.1f} CPU-s, {memory(server)}")
    with models() as url, installed(url, critics=1) as site:
        server, api = site.serve(), site.api()
        for done in range(2000, 20_001, 2000):
            submit(api, range(0, 20_000, 10))
            wait_for_workers(api)
            if done in (2000, 10_000, 20_000):
                print(f"footprint: after {done:,} items: {memory(server)}")


if __name__ == "__main__":
    sys.stdout.reconfigure(line_buffering=True)  # type: ignore[union-attr]
    parts = {part.__name__: part for part in (cpu, throughput, latency, workers, footprint)}
    for name in sys.argv[1:] or parts:
        parts[name]()
