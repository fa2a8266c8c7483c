"""Rate limits, size limits, and the one shape of an error."""

from contextlib import suppress
from datetime import UTC, datetime

import pytest
import time_machine
from django.db import OperationalError

from reviews.api.errors import ErrorOut
from reviews.api.rates import Limiter, RateLimited
from reviews.features.people import keys
from tests.support.world import ApiClient


@pytest.fixture
def clock():
    with time_machine.travel(datetime(2027, 1, 4, 9, 0, 20, tzinfo=UTC), tick=False) as traveller:
        yield traveller


def code(response):
    return response.status_code, ErrorOut.model_validate(response.json()).error.code


def test_a_key_past_its_rate_is_told_when_to_return(world, settings, clock):
    settings.REDRAFT_API_RATE = 3
    api = world.api(world.submitter)
    assert api.post("/items", {}, headers={"Idempotency-Key": "counted-once"}).status_code == 422
    assert [api.get("/items").status_code for _ in range(3)] == [200, 200, 429]
    refused = api.post("/items", {}, headers={"Idempotency-Key": "1"})
    assert (*code(refused), refused["Retry-After"]) == (429, "rate_limited", "40")
    assert world.api(world.submitter).get("/items").status_code == 200
    clock.shift(40)
    assert api.get("/items").status_code == 200


def test_processes_share_one_limit_and_seldom_ask_the_database(world, settings, clock, django_assert_max_num_queries):
    key, processes, admitted = keys.find_key(keys.add_key(world.viewer)), [Limiter() for _ in range(3)], 0
    with django_assert_max_num_queries(450):
        for turn in range(settings.REDRAFT_API_RATE * 2):
            with suppress(RateLimited):
                processes[turn % 3].admit(key)
                admitted += 1
    assert admitted == settings.REDRAFT_API_RATE >= 6000


def test_every_error_has_the_same_shape(world):
    api = world.api(world.submitter)
    assert code(ApiClient().post("/items", {}, headers={"Idempotency-Key": "1"})) == (401, "unauthorized")
    assert code(api.get("/items/")) == code(api.post("/nothing")) == code(api.get("/items/%00")) == (404, "not_found")
    assert code(api.post("/openapi.json")) == code(api.delete("/items")) == (405, "method_not_allowed")
    assert api.delete("/items")["Allow"] == "GET, POST"
    assert code(api.get("/items", headers={"host": "elsewhere.invalid"})) == (400, "bad_request")
    assert code(api.get("/items?" + "a=1&" * 10_001)) == (400, "bad_request")
    assert "line 1, column 14" in api.post("/items", b'{"pipeline": }').json()["error"]["message"]
    assert api.post("/items", b"[]").json()["error"]["message"] == "The body must be a JSON object."


@pytest.mark.parametrize("headers", [{}, {"Idempotency-Key": "1"}])
def test_a_request_past_the_size_limit_is_refused(world, settings, headers):
    body = b" " * (settings.DATA_UPLOAD_MAX_MEMORY_SIZE + 1)
    assert code(world.api(world.submitter).post("/items", body, headers=headers)) == (413, "too_large")


@pytest.mark.parametrize("depth", [40, 500, 100_000])
def test_deep_nesting_is_refused_by_name(world, depth):
    body = b'{"pipeline": "support", "inputs": {"ticket": %s}}' % (b"[" * depth + b"]" * depth)
    response = world.api(world.submitter).post("/items", body, headers={"Idempotency-Key": "1"})
    assert (response.status_code, "nested" in response.json()["error"]["message"]) == (422, True)


@pytest.mark.parametrize("bad", ["\0", "\ud800"], ids=ascii)
def test_an_unstorable_character_is_refused_in_every_field(world, bad):
    world.apply(pipelines=[{"slug": "gate"}])
    item, api = world.drafted(pipeline="gate", draft="First."), world.api(world.reviewer)
    path, new = f"/items/{item.public_id}", {"pipeline": "gate", "draft": "x"}
    nested = [{name: value} for name in ("files", "report") for value in ({bad: "x"}, {"x": bad})]
    changes = [*nested, {bad: 1}, {"metadata": {bad: 1}}, *({name: bad} for name in (*new, "external_id"))]
    requests = [
        *(("/items", new | change) for change in changes),
        *(("/items/batch", {"items": [new | change]}) for change in changes),
        *((f"{path}/revisions", {"text": "x"} | change) for change in [*nested, {"text": bad}]),
        *((f"{path}/decisions", {"revision": 1, "action": "approve", name: bad}) for name in ("comment", "text")),
    ]
    assert [request for request in requests if api.post(*request).status_code != 422] == []


def test_a_database_outage_asks_for_a_retry(world, monkeypatch):
    def away(key):
        raise OperationalError("connection refused")

    api = world.api(world.viewer)
    monkeypatch.setattr(keys, "find_key", away)
    response = api.get("/items")
    assert (*code(response), response["Retry-After"]) == (503, "unavailable", "5")
