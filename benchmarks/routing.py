"""Routing an access log through the API on the embedded set-up: speed, latency, and counts across kill -9.

python -m benchmarks.routing ACCESS_LOG [--events 100000] [--samples 200] [--drafts 1000]

The log is in the combined format. Its addresses and URLs are only ever text. The model is scripted.
"""

import argparse
import json
import random
import statistics
import sys
import tempfile
import threading
import time
from collections import Counter
from contextlib import suppress
from itertools import count, cycle, islice
from pathlib import Path
from typing import Any

import httpx2
import psutil

from tests.support.model_server import ModelServer, prompt_of
from tests.support.processes import Api, Installation, Process, wait_for
from tests.support.receiver import SECRET, Receiver

BATCH = 1000
WRITER_SECONDS = 1.0
STATUS = r'^[^"]*"[^"]*" '
PATTERN_ROUTES = [
    {"name": "normal", "pattern": STATUS + r"[23]\d\d ", "action": "record"},
    {"name": "missing", "pattern": STATUS + "404 ", "action": "record", "window": {"count": 20, "minutes": 5}},
    {"name": "other", "pattern": ".", "action": "notify"},
]


def expected_route(line: str) -> str:
    """The independent count, which uses no pattern."""
    status = int(line.split('"')[2].split()[0])
    return "normal" if status < 400 else "missing" if status == 404 else "other"


class Bench:
    def __init__(self, redraft: Installation, models: ModelServer, receiver: Receiver, log: list[str]) -> None:
        self.redraft, self.receiver, self.log = redraft, receiver, log
        models.script("fast", self._classify).script("writer", self._write)
        shared = {"provider": "local", "model": "fast", "key_pattern": r"^\S+"}
        asked = [PATTERN_ROUTES[0], {"name": "missing", "action": "record"}, {"name": "other", "action": "flag"}]
        redraft.apply(
            providers=[{"slug": "local", "base_url": models.url}],
            pipelines=[{"slug": "support", "provider": "local", "model": "writer", "task": "{{ ticket }}"}],
            routers=[
                {"slug": "patterns", "routes": PATTERN_ROUTES, **shared},
                {"slug": "killed", "routes": asked, **shared},
                {"slug": "alerts", "routes": [{"name": "missing", "action": "notify", "group_by": "none"}], **shared},
            ],
            webhooks=[{"url": receiver.url, "secret": SECRET, "events": ["router.alert"]}],
        )
        self.api: Api = redraft.api()
        self.server: Process = redraft.serve()
        self.serial = count()

    def throughput(self, total: int) -> None:
        lines = list(islice(cycle(self.log), total))
        process = psutil.Process(self.server.popen.pid)
        self._send("patterns", [{"text": text} for text in lines[:BATCH]])
        started, cpu = time.perf_counter(), sum(process.cpu_times()[:2])
        for start in range(BATCH, total, BATCH):
            self._send("patterns", [{"text": text} for text in lines[start : start + BATCH]])
        wall, cpu = time.perf_counter() - started, sum(process.cpu_times()[:2]) - cpu
        timed = total - BATCH
        print(f"By pattern: {timed / wall:,.0f} events a second, {timed / cpu:,.0f} for each second of server CPU")
        self._compare("patterns", lines)

    def latency(self, samples: int, label: str) -> None:
        """From just before the request to the webhook's arrival. The scripted model's own time is left in."""
        lines, jitter, outside = (
            cycle(text for text in self.log if expected_route(text) == "missing"),
            random.Random(0),
            [],
        )
        for _ in range(samples + 1):
            text, seen = f"{next(lines)} {next(self.serial)}", len(self.receiver.requests)
            started = time.perf_counter()
            self._send("alerts", [{"text": text}])
            while len(self.receiver.requests) == seen:
                time.sleep(0.001)
            outside.append((time.perf_counter() - started) * 1000)
            assert self.receiver.requests[-1].verified()["data"]["text"] == text
            time.sleep(jitter.uniform(0, 0.05))
        events = self.api.get("/routers/alerts/events", params={"limit": min(samples, 200)}).json()["results"]
        inside = [event["latency_ms"] - event["model_ms"] for event in events]
        print(f"{label}: intake to action less the model {_spread(inside)}; request to webhook {_spread(outside[1:])}")

    def queue_drafts(self, drafts: int) -> None:
        for start in range(0, drafts, BATCH):
            items = [{"pipeline": "support", "inputs": {"ticket": "Hello"}}] * min(BATCH, drafts - start)
            self.api.post("/items/batch", json={"items": items}).raise_for_status()

    def drafts_waiting(self) -> int:
        query: dict[str, Any] = {"state": "drafting", "limit": 200}
        waiting = 0
        while True:
            page = self.api.get("/items", params=query).json()
            waiting, query["cursor"] = waiting + len(page["results"]), page["next"]
            if not page["next"]:
                return waiting

    def kills(self, times: int) -> None:
        """The server dies at a random moment of intake and of asking. The batch that got no answer is sent again."""
        lines: list[str] = []
        source, chance = cycle(self.log), random.Random(0)
        for _ in range(times):
            killer = threading.Timer(chance.uniform(0.3, 1.5), self.server.stop)
            killer.start()
            with suppress(httpx2.TransportError):
                while True:
                    batch = [{"text": text, "id": str(next(self.serial))} for text in islice(source, 250)]
                    lines += [event["text"] for event in batch]
                    self._send("killed", batch)
            killer.join()
            self.server = self.redraft.serve()
            self._send("killed", batch)
        print(f"Killed {times} times")
        self._compare("killed", lines)

    def _send(self, router: str, events: list[dict[str, str]]) -> None:
        self.api.post(f"/routers/{router}/events", json={"events": events}).raise_for_status()

    def _compare(self, router: str, lines: list[str]) -> None:
        wait_for(lambda: not self.api.get(f"/routers/{router}").json()["pending"], "the last event", timeout=600)
        counted, expected = self.api.get(f"/routers/{router}").json()["counts"], Counter(map(expected_route, lines))
        if +Counter(counted) != expected:
            raise SystemExit(f"The counts differ: {counted}, but expected {dict(expected)}")
        print(f"  {len(lines):,} events; the counts match: {dict(expected)}")

    def _classify(self, body: dict[str, Any]) -> str:
        return json.dumps({"route": expected_route(prompt_of(body).rpartition("<event>\n")[2])})

    def _write(self, body: dict[str, Any]) -> str:
        time.sleep(WRITER_SECONDS)
        return "Thank you for your message."


def _spread(milliseconds: list[float]) -> str:
    return f"p50 {statistics.median(milliseconds):.0f} ms, p95 {statistics.quantiles(milliseconds, n=20)[-1]:.0f} ms"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("log", type=Path)
    parser.add_argument("--events", type=int, default=100_000)
    parser.add_argument("--samples", type=int, default=200)
    parser.add_argument("--drafts", type=int, default=1000, help="twice as many are queued, since they drain")
    parser.add_argument("--kills", type=int, default=5)
    options = parser.parse_args()
    with (
        tempfile.TemporaryDirectory() as folder,
        ModelServer() as models,
        Receiver() as receiver,
        Installation(Path(folder), REDRAFT_LEASE_SECONDS="5") as redraft,
    ):
        sys.stdout.reconfigure(line_buffering=True)  # type: ignore[union-attr]
        bench = Bench(redraft, models, receiver, options.log.read_text().splitlines())
        bench.latency(options.samples, "Idle")
        bench.kills(options.kills)
        bench.queue_drafts(2 * options.drafts)
        bench.latency(options.samples, "With drafts queued")
        bench.throughput(options.events)
        print(f"Drafts still queued: {bench.drafts_waiting():,}")


if __name__ == "__main__":
    main()
