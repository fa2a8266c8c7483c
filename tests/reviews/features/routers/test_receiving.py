import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from reviews.core.errors import Invalid
from reviews.engine.config import file
from reviews.features.routers.pruning import prune, prune_leftovers
from reviews.models import ModelCall, Step
from reviews.models.routers import Question, Reaction
from tests.support.routing import ROUTES, line

DAY = 86_400


def post(api, *events, router="logs"):
    return api.post(f"/routers/{router}/events", {"events": [{"text": e} if isinstance(e, str) else e for e in events]})


def test_patterns_route_on_arrival_and_the_rest_waits_for_the_model(world, logs):
    api = world.api(world.submitter)
    response = post(api, line(), line(304), line(500), line(418))
    assert (response.status_code, response.json()) == (202, {"accepted": 4, "duplicates": 0, "pending": 2})
    state = api.get("/routers/logs").json()
    assert (state["pending"], state["counts"]) == (2, {"normal": 2, "probe": 0, "outage": 0, "attack": 0, "unsure": 0})
    world.work()
    state = api.get("/routers/logs").json()
    assert (state["pending"], state["counts"]) == (0, {"normal": 2, "probe": 0, "outage": 1, "attack": 0, "unsure": 1})
    assert state["handled"] == {"pattern": 2, "model": 1, "escalation": 1}
    assert api.get("/routers").json()["results"] == [state]


def test_a_batch_routed_by_pattern_takes_no_step_and_no_query_for_each_event(world, logs):
    window = {"count": 5, "minutes": 1}
    logs.configure(routes=[ROUTES[0] | {"window": window}, ROUTES[1]], key_pattern=r"GET (/page/\d+)")
    with CaptureQueriesContext(connection) as queries:
        logs.send(*(line(path=f"/page/{n}") for n in range(996)), *[line(404, "/.env")] * 4, work=False)
    assert len(queries) < 60
    assert logs.counts == {"normal": 996, "probe": 4}
    assert not Step.objects.exists()


def test_each_event_records_who_decided_the_version_and_the_cost(world, logs):
    prices = {"fast": {"input": 1, "output": 5}}
    world.apply(providers=[{"slug": "local", "base_url": world.models.url, "prices": prices}])
    logs.send(line(), line(403), line(403))
    logs.configure(instructions="Changed.")
    api = world.api(world.viewer)
    first = api.get("/routers/logs/events?limit=2").json()
    reused, asked = first["results"]
    (matched,) = api.get(f"/routers/logs/events?cursor={first['next']}").json()["results"]
    facts = ("route", "decided_by", "pattern", "model", "version", "cost")
    assert [matched[name] for name in facts] == ["normal", "pattern", '" (200|304) ', None, 1, 0]
    assert [asked[name] for name in facts] == ["attack", "model", None, "fast", 1, 0.0002]
    assert [reused[name] for name in facts] == ["attack", "reuse", None, "fast", 1, 0]
    assert asked["latency_ms"] >= asked["model_ms"] > 0
    assert asked["item"] == reused["item"] == logs.items[0].public_id
    assert api.get("/routers/logs").json()["cost"] == 0.0002


def test_an_event_sent_again_under_its_id_counts_once(world, logs):
    api = world.api(world.submitter)
    post(api, {"text": line(), "id": "a"})
    again = post(api, {"text": line(), "id": "a"}, {"text": line(), "id": 7}, {"text": line(), "id": "7"})
    assert again.json() == {"accepted": 1, "duplicates": 2, "pending": 0}
    clash = post(api, line(), {"text": line(304), "id": "a"})
    assert (clash.status_code, clash.json()["error"]["field"]) == (409, "events[1].id")
    assert logs.counts == {"normal": 2}


@pytest.mark.parametrize(
    ("events", "field"),
    [
        ([" \n"], "events[1].text"),
        (["a\0b"], "events[1].text"),
        (["\ud800"], "events[1].text"),
        (["x" * 100_001], "events[1].text"),
        ([{"text": "x", "key": "k" * 256}], "events[1].key"),
        ([{"txt": "x"}], "events[1].text"),
        (["x"] * 1000, "events"),
    ],
)
def test_a_bad_event_is_named_and_its_whole_batch_refused(world, logs, events, field):
    response = post(world.api(world.submitter), line(), *events)
    assert (response.status_code, response.json()["error"]["field"]) == (422, field)
    assert not logs.events


def test_only_the_teams_submitters_send_and_only_to_a_router_in_use(world, logs):
    assert post(world.api(world.viewer), line()).status_code == 403
    outsider = world.api(world.outsider)
    assert {post(outsider, line()).status_code, outsider.get("/routers/logs").status_code} == {404}
    assert outsider.get("/routers/logs/events").status_code == 404
    world.browser(world.admin).post("/routers/logs/archive/")
    assert post(world.api(world.admin), line()).status_code == 409
    assert not logs.events


def test_pruning_keeps_the_counts_and_what_is_still_needed(world, logs, clock):
    logs.send(line(), line(500), line(403), line(404, "/.env"))
    world.decide(logs.items[0], "decline")
    logs.send(line(404), work=False)
    clock.shift(29 * DAY)
    logs.send(line(304), work=False)
    Reaction.objects.update(until=None)
    before = logs.counts
    clock.shift(2 * DAY)
    prune()
    prune_leftovers()
    assert [event.text for event in logs.events] == [line(403), line(404), line(304)]
    assert (logs.counts, logs.totals.pending) == (before, 1)
    assert (Question.objects.count(), Reaction.objects.count(), ModelCall.objects.count()) == (1, 2, 0)
    world.work()
    assert logs.counts == before | {"normal": 3}


def test_a_dumped_router_applies_unchanged_and_a_removed_route_keeps_its_count(world, logs):
    assert file.apply(world.team, {"routers": file.dump(world.team)["routers"]})[0][1].change == "unchanged"
    logs.send(line())
    assert logs.configure(routes=ROUTES[1:]).entry.version.number == 2
    assert logs.counts == {"normal": 1}


@pytest.mark.parametrize(
    ("changes", "field"),
    [
        ({"provider": "nowhere"}, "provider"),
        ({"model": ""}, "model"),
        ({"unsure": {"action": "draft"}}, "unsure.pipeline"),
        ({"unsure": {"action": "draft", "pipeline": "nowhere"}}, "unsure.pipeline"),
        ({"unsure": {"action": "draft", "pipeline": "support"}}, "unsure.pipeline"),
        ({"routes": [{"name": "a", "action": "block"}]}, "routes[0].action"),
        ({"routes": [{"name": "a", "window": {"count": 1, "minutes": 1}}]}, "routes[0].window.count"),
    ],
)
def test_a_mistake_in_a_router_names_its_field_and_saves_nothing(logs, changes, field):
    with pytest.raises(Invalid) as caught:
        logs.configure(**changes)
    assert caught.value.field == f"routers[0].{field}"
    assert logs.router.version.number == 1


@pytest.mark.skipif(connection.vendor != "sqlite", reason="It reads SQLite's query plans")
def test_neither_an_id_nor_pruning_reads_all_of_a_routers_events(world, logs):
    api, plans = world.api(world.submitter), []
    with CaptureQueriesContext(connection) as queries:
        post(api, *({"text": line(), "id": n} for n in range(50)))
        prune()
    for sql in [query["sql"] for query in queries if query["sql"].startswith('SELECT "reviews_routedevent"')]:
        plans.append(connection.cursor().execute(f"EXPLAIN QUERY PLAN {sql}").fetchone()[3].partition("INDEX ")[2])
    assert plans == ["routed_id_is_unique (router_id=? AND external_id=?)", "routed_by_age (created_at<?)"]
