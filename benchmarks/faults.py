"""A seeded fault run on real PostgreSQL, Redis and workers. It exits with 1 when a promise is broken.

python -m benchmarks.faults [--items 2000] [--seed 1] [--workers 2] [--outage 45] [--no-sweeper]
"""

import argparse
import hashlib
import itertools
import json
import random
import signal
import sys
import tempfile
import threading
import time
from collections import Counter, defaultdict
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import httpx2
import psycopg

from tests.support.model_server import Hang, ModelServer, Status, Trickle, fails, passes
from tests.support.processes import Installation, Postgres, Process, Redis
from tests.support.receiver import SECRET, Receiver

LEASE = 3
CLOSED = ("approved", "declined", "cancelled")
WITHOUT_SWEEPER = (
    "import os, django; os.environ['DJANGO_SETTINGS_MODULE'] = 'reflection_site.settings'; django.setup();"
    "import reviews.engine.steps.sweeper as s; s.sweep = lambda runner: None;"
    "from reflection_site.cli import main; main()"
)
DESK = {
    "slug": "desk",
    "model": "desk-writer",
    "fields": [{"name": "reply"}, {"name": "refund", "type": "number"}],
    "stages": [
        {"name": "Support", "reviewers": ["admin@example.com"]},
        {"name": "Finance", "reviewers": ["reviewer@example.com"], "when": "fields.refund > 100"},
    ],
}
SOURCE = {
    "slug": "desk",
    "pipeline": "desk",
    "external_id": "{{ id }}",
    "thread": "{{ conversation }}",
    "inputs": {"ticket": "{{ message }}"},
}


class Accepted(NamedTuple):
    """A decision that was answered with 201."""

    item: str
    revision: int
    stage: str
    action: str
    approved: Any
    """The text or the fields that were seen or sent, if this was the last approval needed."""


class Run:
    def __init__(self, folder: Path, postgres: Postgres, redis: Redis, models: ModelServer, receiver: Receiver) -> None:
        self.postgres, self.redis, self.models, self.receiver = postgres, redis, models, receiver
        self.database = postgres.new_database()
        self.site = Installation(
            folder,
            DATABASE_URL=self.database,
            REDIS_URL=redis.url,
            REDRAFT_LEASE_SECONDS=str(LEASE),
            REDRAFT_OUTBOUND_ALLOW="127.0.0.1",
        )
        self.calm, self.over, self.model_is_down = threading.Event(), threading.Event(), threading.Event()
        self.faults: Counter[str] = Counter()
        self.submitted: dict[str, str] = {}
        self.accepted: list[Accepted] = []
        self.edits: list[tuple[str, dict[str, Any]]] = []
        """Items and their new fields. An edit in a later stage is stored with no decision, and goes to the first."""
        self.workers: list[Process] = []

    def play(self, *, items: int, seed: int, workers: int, outage: float, sweeper: bool, patience: float) -> list[str]:
        self.random, self.serial = random.Random(seed), itertools.count()
        self.models.script("writer", self._model(lambda: f"Draft {next(self.serial)}: {self.random.random()} 灯"))
        self.models.script("judge", self._model(lambda: fails("Curt") if self.random.random() < 0.25 else passes()))
        self.models.script("desk-writer", self._model(lambda: json.dumps(self._fields("Draft"))))
        self.api, self.finance = self.site.api("admin"), self.site.api("reviewer")
        pipeline = {"provider": "local", "task": "{{ ticket }}", "critics": ["tone"], "examples": 2}
        pipeline |= {"references": ["help"], "reference_budget": 200}
        self.site.apply(
            providers=[{"slug": "local", "base_url": self.models.url, "timeout": 2}],
            critics=[{"slug": "tone", "kind": "llm", "model": "judge", "prompt": "Is it courteous?"}],
            references=[{"slug": "help", "text": "\n\n".join(f"# Ticket {n}\nBe courteous." for n in range(200))}],
            pipelines=[{**pipeline, "slug": "support", "model": "writer"}, {**pipeline, **DESK}],
            sources=[SOURCE],
            webhooks=[{"url": self.receiver.url, "secret": SECRET}],
        )
        self.site.serve("--no-worker")
        if not sweeper:
            self.site.command = [sys.executable, "-c", WITHOUT_SWEEPER]
        self.workers = [self.site.start("worker") for _ in range(workers)]
        for worker in self.workers:
            worker.expect("Working on")
        with ThreadPoolExecutor(3) as pool:
            people = [pool.submit(self._submit, items), pool.submit(self._review), pool.submit(self._outage, outage)]
            try:
                self._break_things(random.Random(seed), until=people[0].done)
                self.calm.set()
                self._wait_for_rest(patience)
            finally:
                self.over.set()
            for person in people:
                person.result()
        return self._broken_promises(items)

    # The outside world

    def _model(self, answer: Callable[[], Any]) -> Callable[[Any], Any]:
        troubles = {
            "model 429": lambda: Status(429, headers={"Retry-After": "1"}),
            "model 500": lambda: Status(500),
            "model hangs": Hang,
            "model trickles": Trickle,
        }

        def reply(body: Any) -> Any:
            if self.model_is_down.is_set():
                self.faults["call in a model outage"] += 1
                return Status(503)
            if not self.calm.is_set() and self.random.random() < 0.06:
                name = self.random.choice(list(troubles))
                self.faults[name] += 1
                return troubles[name]()
            time.sleep(0.05)
            return answer()

        return reply

    def _fields(self, word: str) -> dict[str, Any]:
        return {"reply": f"{word} {next(self.serial)} 灯", "refund": self.random.choice([0, 20, 250])}

    def _outage(self, seconds: float) -> None:
        self.over.wait(4)
        self.model_is_down.set()
        self.over.wait(seconds)
        self.model_is_down.clear()

    def _break_things(self, chance: random.Random, *, until: Callable[[], bool]) -> None:
        def freeze(process: Process, seconds: float) -> None:
            process.popen.send_signal(signal.SIGSTOP)
            time.sleep(seconds)
            process.popen.send_signal(signal.SIGCONT)

        def kill_worker() -> None:
            self.workers.pop(0).stop()
            self.workers.append(self.site.start("worker"))
            self.workers[-1].expect("Working on")

        def restart(service: Postgres | Redis) -> None:
            service.stop()
            time.sleep(1)
            service.start()

        def refuse_webhooks() -> None:
            self.receiver.status = 503
            time.sleep(2)
            self.receiver.status = 200

        faults: dict[str, Callable[[], None]] = {
            "kill -9 a worker": kill_worker,
            "pause a worker": lambda: freeze(chance.choice(self.workers), LEASE + 1),
            "wipe Redis": self.redis.wipe,
            "restart Redis": lambda: restart(self.redis),
            "freeze Redis": lambda: freeze(self.redis.process, 6),
            "restart PostgreSQL": lambda: restart(self.postgres),
            "receiver down": refuse_webhooks,
        }
        while True:
            for name in chance.sample(list(faults), len(faults)):
                time.sleep(chance.uniform(0.5, 1.5))
                faults[name]()
                self.faults[name] += 1
            if until():
                return

    # The people

    def _call(self, method: str, path: str, body: Any = None, *, stage: str | None = None) -> httpx2.Response | None:
        """None when the outcome is unknown, as it is while PostgreSQL restarts."""
        api = self.finance if stage == "Finance" else self.api
        with suppress(httpx2.HTTPError):
            if (response := api.request(method, path, json=body)).status_code < 500:
                return response
        time.sleep(0.2)
        return None

    def _submit(self, count: int) -> None:
        for number in range(count):
            while not (response := self._call("POST", *self._request(number))):
                if self.over.is_set():
                    return
            id = self.submitted[f"T-{number}"] = response.raise_for_status().json()["id"]
            time.sleep(max(0.1, 12 / count))
            if number % 25 == 7 and self._call("POST", f"/items/{id}/cancel"):
                self.faults["cancel under way"] += 1

    def _request(self, number: int) -> tuple[str, dict[str, Any]]:
        """Two in five come through the source. Every 50th is a second message in the thread of the one before."""
        id, text = f"T-{number}", f"Ticket {number}"
        if number % 5 < 3:
            return "/items", {"pipeline": "support", "external_id": id, "inputs": {"ticket": text}}
        thread = number - 1 if number % 50 == 4 else number
        return "/sources/desk", {"id": id, "conversation": f"C-{thread}", "message": text}

    def _listed(self, state: str) -> list[dict[str, Any]]:
        response = self._call("GET", f"/items?state={state}&limit=50")
        return response.json()["results"] if response else []

    def _review(self) -> None:
        with ThreadPoolExecutor(2) as rivals:
            while not self.over.wait(0.2):
                for item in self._listed("in_review"):
                    racers = 2 if self.random.random() < 0.3 else 1
                    self.faults["reviewers race"] += racers - 1
                    list(rivals.map(self._decide, [item] * racers))

    def _decide(self, item: dict[str, Any]) -> None:
        if self.random.random() < 0.03:
            self.faults["redo in review"] += bool(self._call("POST", f"/items/{item['id']}/redo"))
            return
        key = "fields" if item["fields"] else "text"
        edit = self._fields("Edit") if item["fields"] else f"Edit {next(self.serial)}\r\n "
        choices = [
            {"action": "approve"},
            {"action": "approve", key: edit},
            {"action": "reject", "comment": "Shorter."},
            {"action": "decline"},
        ]
        (choice,) = self.random.choices(choices, [70, 15, 10, 5])
        body = {"revision": item["revision"], "stage": item["stage"], **choice}
        response = self._call("POST", f"/items/{item['id']}/decisions", body, stage=item["stage"])
        if not (response and response.status_code == 201):
            return
        stage = item["stage"] or ""
        self.faults["decision in Finance"] += stage == "Finance"
        if stage == "Finance" and key in body:
            self.edits.append((item["id"], body[key]))
        else:
            approved = body.get(key, item[key]) if response.json()["state"] == "approved" else None
            self.accepted.append(Accepted(item["id"], item["revision"], stage, body["action"], approved))

    # The verdict

    def rows(self, query: str) -> list[Any]:
        with psycopg.connect(self.database) as connection:
            return connection.execute(query).fetchall()

    def _wait_for_rest(self, patience: float) -> None:
        """Until nothing is left to do, or what is left has not changed for `patience` seconds."""
        last, since = None, time.monotonic()
        while time.monotonic() - since < patience:
            (left,) = self.rows(
                "SELECT (SELECT count(*) FROM reviews_item WHERE closed_at IS NULL),"
                " (SELECT count(*) FROM reviews_webhookdelivery WHERE state <> 'delivered'),"
                " (SELECT max(id) FROM reviews_event)"
            )
            if left[:2] == (0, 0):
                return
            if left != last:
                last, since = left, time.monotonic()
            time.sleep(0.5)

    def _broken_promises(self, count: int) -> list[str]:
        rows = self.rows(
            "SELECT i.public_id, i.state, r.text FROM reviews_item i LEFT JOIN reviews_revision r ON r.id = i.shown_id"
        )
        self.states = Counter(state for _, state, _ in rows)
        approved = {id: text for id, state, text in rows if state == "approved"}
        ids, taken, content = defaultdict(set), defaultdict(set), {}
        for request in self.receiver.requests:
            data = json.loads(request.body)["data"]
            ids[data["id"]].add(request.id)
            if request.status == 200 and hashlib.sha256(data["text"].encode()).hexdigest() == data["sha256"]:
                taken[data["id"]].add(data["text"])
                content[data["id"]] = data["fields"] or data["text"]
        stored = set(self.rows(_DECISIONS))
        edits = [(id, json.loads(text)) for id, text in self.rows(_EDITED_FIELDS)]
        found = {
            "lost or doubled items": abs(count - len(rows)) + len(set(self.submitted.values()) - {r[0] for r in rows}),
            "stuck items": sum(state not in CLOSED for _, state, _ in rows),
            "failed items": len(self.rows("SELECT 1 FROM reviews_event WHERE type = 'item.failed'")),
            "checks that could not run": len(self.rows("SELECT 1 FROM reviews_critique WHERE outcome = 'error'")),
            "doubled revisions": len(self.rows(_DOUBLED_REVISIONS)),
            "doubled critiques": len(self.rows(_DOUBLED_CRITIQUES)),
            "doubled decisions": len(self.rows(_DOUBLED_DECISIONS)),
            "lost decisions": sum(entry[:4] not in stored for entry in self.accepted),
            "lost edits": sum(edit not in edits for edit in self.edits),
            "approvals not delivered as stored": sum(taken[id] != {text} for id, text in approved.items()),
            "approvals not delivered as seen": sum(
                content.get(each.item) != each.approved for each in self.accepted if each.approved
            ),
            "approvals that missed a stage": sum(
                set(stages) != ({"Support", "Finance"} if json.loads(text)["refund"] > 100 else {"Support"})
                for text, stages in self.rows(_STAGES_PASSED)
            ),
            "approvals under several ids": sum(len(each) > 1 for each in ids.values()),
            "deliveries without an approval": len(ids.keys() - approved.keys()),
        }
        return [f"{number} {name}" for name, number in found.items() if number]


_DECISIONS = """SELECT i.public_id, r.number, d.stage, d.action FROM reviews_decision d
    JOIN reviews_item i ON i.id = d.item_id JOIN reviews_revision r ON r.id = d.seen_id"""
_EDITED_FIELDS = """SELECT i.public_id, r.text FROM reviews_revision r JOIN reviews_item i ON i.id = r.item_id
    WHERE r.origin = 'human' AND r.has_fields"""
# Rejecting the best draft rather than the last gives it a second child, but with another purpose.
# Each redo allows one more first draft.
_DOUBLED_REVISIONS = """SELECT 1 FROM reviews_revision r WHERE origin = 'model' GROUP BY item_id, parent_id, purpose
    HAVING count(*) > 1 + (SELECT count(*) FROM reviews_event e
        WHERE e.item_id = r.item_id AND e.type = 'item.redone' AND r.parent_id IS NULL)"""
_DOUBLED_CRITIQUES = "SELECT 1 FROM reviews_critique GROUP BY revision_id, critic HAVING count(*) > 1"
_DOUBLED_DECISIONS = "SELECT 1 FROM reviews_decision GROUP BY seen_id, stage HAVING count(*) > 1"
_STAGES_PASSED = """SELECT r.text,
    array(SELECT stage FROM reviews_decision d WHERE d.result_id = r.id AND action = 'approve')
    FROM reviews_item i JOIN reviews_revision r ON r.id = i.shown_id WHERE i.state = 'approved' AND i.thread <> ''"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--items", type=int, default=2000)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--workers", type=int, default=2)
    parser.add_argument("--outage", type=float, default=45, help="seconds for which every model call fails")
    parser.add_argument("--no-sweeper", action="store_true", help="shows that the run can fail")
    parser.add_argument("--patience", type=float, default=150, help="seconds without progress that count as stuck")
    parser.add_argument("--logs", type=Path, help="a folder in which to keep the processes' logs")
    options = parser.parse_args()
    started = time.monotonic()
    with tempfile.TemporaryDirectory() as name, Postgres() as postgres, Redis(Path(name)) as redis:  # noqa: SIM117
        with ModelServer() as models, Receiver() as receiver:
            run = Run(options.logs or Path(name), postgres, redis, models, receiver)
            with run.site:
                broken = run.play(
                    items=options.items,
                    seed=options.seed,
                    workers=options.workers,
                    outage=options.outage,
                    sweeper=not options.no_sweeper,
                    patience=options.patience,
                )
                left = run.rows("SELECT kind, worker, failures, run_at - now() FROM reviews_step LIMIT 5")
                crashes = sum(process.output.count("step raised") for process in run.site.processes)
    print(f"{options.items} items in {time.monotonic() - started:.0f} s: {dict(run.states)}")
    print(f"Faults: {dict(sorted(run.faults.items()))}")
    print(f"Webhook requests: {len(receiver.requests)}. Steps that raised: {crashes}.")
    print(f"Steps left: {left or 'none'}")
    sys.exit("BROKEN: " + "; ".join(broken) if broken else print("Every promise held."))


if __name__ == "__main__":
    main()
