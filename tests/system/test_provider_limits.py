"""A provider's limits, shared by two workers on PostgreSQL."""

import threading
import time

from tests.support.model_server import Hang, passes
from tests.support.processes import wait_for


class Gauge:
    """A model that counts the calls that it is answering at once."""

    def __init__(self):
        self.lock, self.now, self.most = threading.Lock(), 0, 0

    def __call__(self, body):
        with self.lock:
            self.now += 1
            self.most = max(self.most, self.now)
        time.sleep(0.1)  # The model's latency, without which no calls would overlap.
        with self.lock:
            self.now -= 1
        return passes() if "response_format" in body else "A draft."


def test_limits_hold_across_workers_starve_no_one_and_outlive_killed_workers(production, models):
    gauge, stuck = Gauge(), Hang()
    limits = {"two": {"max_concurrency": 2}, "one": {"max_concurrency": 1}, "slow": {"requests_per_minute": 1}}
    models.script("two", gauge).script("one", stuck, "After the crash.").script("slow", "A draft.")
    production.apply(
        providers=[{"slug": slug, "base_url": models.url, "model": slug, **own} for slug, own in limits.items()],
        critics=[{"slug": slug, "kind": "llm", "prompt": "Good?"} for slug in "abc"],
        pipelines=[
            {"slug": slug, "provider": slug, "task": "{{ n }}", "critics": list("abc") * (slug == "two")}
            for slug in limits
        ],
    )
    production.serve("--no-worker")
    api = production.api()
    held = [api.submit(slug, n=n) for slug in ("one", "slow") for n in range(8)]
    workers = [production.start("worker", "--concurrency", "3") for _ in range(2)]
    for worker in workers:
        worker.expect("(?i)ready|running")
    assert stuck.reached.wait(90)

    # These are newer than all that wait, and take longer than a lease, through which the stuck call keeps its place.
    began = time.monotonic()
    for item in [api.submit("two", n=n) for n in range(6)]:
        assert api.settled(item)["reason"] == "passed"
    assert (gauge.most, len(models.requests_to("two")), len(models.requests_to("one"))) == (2, 24, 1)
    assert 1 <= len(models.requests_to("slow")) <= 2 + (time.monotonic() - began) // 60

    for worker in workers:
        worker.stop()
    production.start("worker")
    wait_for(lambda: len(models.requests_to("one")) == 9, "the dead worker's place to lapse")
    assert {api.settled(item)["text"] for item in held[:8]} == {"After the crash."}
