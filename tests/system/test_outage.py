"""A model server that goes away and comes back, with PostgreSQL, Redis and two workers."""

import time

import psycopg

from tests.support.model_server import ModelServer, Status, passes
from tests.support.processes import free_port, wait_for

ITEMS = 200


def test_queued_items_outlast_an_outage_longer_than_all_their_attempts_with_nobodys_help(production, config):
    def count(rows):
        with psycopg.connect(production.environment["DATABASE_URL"]) as database:
            return database.execute(f"SELECT count(*) FROM {rows}").fetchone()[0]

    port = free_port()
    config["providers"][0]["base_url"] = f"http://127.0.0.1:{port}/v1"
    production.environment["REDRAFT_MODEL_ATTEMPTS"] = "3"  # Their gaps add up to 3 s.
    production.apply(**config)
    production.serve("--no-worker")
    for worker in [production.start("worker") for _ in range(2)]:
        worker.expect("Working on")
    items = [{"pipeline": "support", "inputs": {"ticket": f"Ticket {number}"}} for number in range(ITEMS)]
    production.api().post("/items/batch", json={"items": items}).raise_for_status()

    wait_for(lambda: count("reviews_item WHERE detail LIKE '%is paused. The connection%'") == ITEMS, "all to wait")
    with ModelServer(port) as models:
        models.script("*", Status(503, {"error": {"message": "Loading the model."}}))
        wait_for(lambda: count("reviews_item WHERE detail LIKE '%Loading the model.'") == ITEMS, "the newest cause")
        time.sleep(3)
        assert len(models.requests) < 20
        models.script("writer", "A draft.").script("judge", passes())
        wait_for(lambda: count("reviews_item WHERE reason = 'passed'") == ITEMS, "all to pass", timeout=240)

    assert count("reviews_event WHERE type = 'item.failed'") == count("reviews_pause") == 0
    assert count("reviews_event WHERE type = 'provider.paused'") == 1
