"""Long polls and the event feed."""

import threading

import pytest
from django.db import connection, transaction

from reviews.api import waiting
from reviews.engine import events
from reviews.engine.events import feed
from reviews.models import Event

THREADED = {"wsgi.multithread": True}


@pytest.fixture
def parked(monkeypatch):
    """A semaphore that is released whenever a long poll goes to sleep."""
    signal, release = threading.Semaphore(0), waiting.release_connection
    monkeypatch.setattr(waiting, "release_connection", lambda: (release(), signal.release()))
    return signal


def read(api, cursor="", **query):
    """Follow the feed to its end."""
    found = []
    while True:
        page = api.get("/events", {"cursor": cursor, **query}).json()
        found, cursor = found + page["results"], page["next"]
        if not page["more"]:
            return found, cursor


def test_a_long_poll_answers_when_the_item_is_drafted_or_decided(live, in_thread, parked):
    item, api = live.submit(), live.api(live.submitter)
    path = f"/items/{item.public_id}?wait=60"
    drafted = in_thread(lambda: api.get(path, **THREADED))
    assert parked.acquire(timeout=30)
    decided = in_thread(lambda: api.get(f"{path}&until=decided", **THREADED))
    item = live.work(item)
    assert drafted.result().json()["state"] == "in_review"
    live.decide(item)
    assert decided.result().json()["state"] == "approved"


def test_a_long_poll_that_runs_out_gives_the_item_as_it_is(world):
    response = world.api(world.viewer).get(f"/items/{world.submit().public_id}?wait=1", **THREADED)
    assert (response.json()["state"], response.get("Retry-After")) == ("drafting", None)


def test_long_polls_leave_half_of_the_web_threads_free(live, in_thread, parked, settings):
    settings.REDRAFT_WEB_THREADS = 2
    path, api = f"/items/{live.submit().public_id}?wait=60", live.api(live.viewer)
    first = in_thread(lambda: api.get(path, **THREADED))
    assert parked.acquire(timeout=30)
    assert api.get(path, **THREADED)["Retry-After"] == "1"
    assert api.get("/events?cursor=now&wait=60", **THREADED)["Retry-After"] == "1"
    live.work()
    assert first.result().json()["state"] == "in_review"


def test_a_server_without_threads_never_waits(world):
    assert world.api(world.viewer).get(f"/items/{world.submit().public_id}?wait=60")["Retry-After"] == "1"


def test_the_feed_gives_each_event_once_as_its_webhook_does(world, receiver, monkeypatch):
    monkeypatch.setattr(feed, "BATCH", 4)
    world.hook(receiver)
    world.work(world.decide(world.drafted()))
    api = world.api(world.viewer)
    found, cursor = read(api, limit=2)
    assert [event["type"] for event in found] == ["item.submitted", "item.ready", "item.approved"]
    assert found[-1] == {"id": found[-1]["id"], **receiver.payloads[0]}
    assert read(api, cursor) == ([], cursor)
    world.submit()
    assert [event["type"] for event in read(api, cursor)[0]] == ["item.submitted"]
    assert read(api, type="item.approved")[0] == found[-1:]
    assert read(api, "now")[0] == read(world.api(world.outsider))[0] == []


def test_an_event_with_a_lower_id_that_appears_late_is_not_missed(world):
    item, api = world.submit(), world.api(world.viewer)
    late = events.record("item.overdue", item)
    events.record("item.cancelled", item)
    Event.objects.filter(pk=late.pk).delete()
    _, cursor = read(api)
    Event.objects.bulk_create([late])
    assert [event["id"] for event in read(api, cursor)[0]] == [late.public_id]


def test_a_cursor_outlives_the_erasure_of_the_events_before_it(world):
    item, api = world.drafted(), world.api(world.viewer)
    _, cursor = read(api)
    Event.objects.all().delete()
    world.decide(item)
    assert [event["type"] for event in read(api, cursor)[0]] == ["item.approved"]


def test_readers_miss_nothing_while_writers_commit_out_of_order(live, in_thread):
    item, clients = live.submit(), [live.api(live.viewer) for _ in range(2)]

    def write():
        for _ in range(15):
            with transaction.atomic():
                events.record("item.overdue", item)
                if connection.vendor == "postgresql":
                    connection.cursor().execute("SELECT pg_sleep(random() / 20)")

    def follow(api):
        seen, cursor, last_round = [], "", False
        while not last_round:
            last_round = all(writer.done() for writer in writers)
            found, cursor = read(api, cursor, type="item.overdue", limit=7)
            seen += [event["id"] for event in found]
        return seen

    writers = [in_thread(write) for _ in range(4)]
    first, second = (reader.result() for reader in [in_thread(lambda api=api: follow(api)) for api in clients])
    assert (len(first), len(set(first)), first) == (60, 60, second)


def test_the_feed_can_be_waited_on(live, in_thread, parked):
    item, api = live.drafted(), live.api(live.viewer)
    page = in_thread(lambda: api.get("/events?cursor=now&wait=60", **THREADED))
    assert parked.acquire(timeout=30)
    live.decide(item)
    assert [event["type"] for event in page.result().json()["results"]] == ["item.approved"]


@pytest.mark.parametrize("query", [{"cursor": "x"}, {"cursor": "999999"}, {"type": "key.added"}, {"wait": 61}])
def test_a_bad_feed_query_names_itself(world, query):
    response = world.api(world.viewer).get("/events", query)
    assert (response.status_code, response.json()["error"]["field"]) == (422, *query)
