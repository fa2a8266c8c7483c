import json
import logging
from datetime import timedelta

import time_machine
from django.utils import timezone
from prometheus_client.parser import text_string_to_metric_families

from reflection_site.logs import JsonFormatter
from reviews.engine.steps import sweeper
from reviews.engine.steps.job import Lane
from reviews.engine.steps.runner import Runner
from reviews.tasks import job_for
from tests.support.steps import claim_next


def failing(client):
    response = client.get("/readyz")
    failed = [name for name, passed in response.json()["checks"].items() if not passed]
    assert response.status_code == (503 if failed else 200)
    return failed


def test_readiness_needs_a_worker_a_sweeper_and_steps_that_move(world, client):
    runner = Runner(job_for)
    assert failing(client) == ["workers", "sweeper"]
    sweeper.sign_of_life(runner)
    assert failing(client) == ["sweeper"]
    world.submit(), world.submit()
    with time_machine.travel(timezone.now() + timedelta(minutes=6)):
        sweeper.sweep(runner)
        sweeper.sign_of_life(runner)
        assert failing(client) == ["steps"]
        claim_next(Lane.MODEL, runner.name)
        assert failing(client) == []


def test_metrics_need_their_token(world, client, settings):
    assert client.get("/metrics").status_code == 404
    settings.REDRAFT_METRICS_TOKEN = "scrape-me"
    assert client.get("/metrics", headers={"authorization": "Bearer wröng"}).status_code == 401
    world.drafted(), world.submit()
    text = client.get("/metrics", headers={"authorization": "Bearer scrape-me"}).text
    found = {(s.name, *s.labels.values()): s.value for f in text_string_to_metric_families(text) for s in f.samples}
    assert (found["redraft_items", "in_review"], found["redraft_steps_due", "model"]) == (1, 1)
    assert found["redraft_workers",] == 0


def test_json_logs_name_the_item_but_quote_no_exception_text(world, caplog, django_capture_on_commit_callbacks):
    caplog.set_level(logging.INFO, "reviews.events")
    item = world.submit("A private ticket")
    item.revisions.create(number=1, origin="A private ticket"[:10], text="A private draft")
    with django_capture_on_commit_callbacks(execute=True):
        world.work()
    lines = [JsonFormatter().format(record) for record in caplog.records]
    entries = [(entry["message"], entry["item"]) for entry in map(json.loads, lines)]
    assert entries == [("A draft step raised", item.public_id), ("item.failed", item.public_id)]
    assert "private" in caplog.text
    assert "private" not in "".join(lines)
