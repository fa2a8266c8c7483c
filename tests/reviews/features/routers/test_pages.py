import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from reviews.features.routers import views
from tests.support.routing import line

HTMX = {"hx-request": "true"}


def correct(world, number, route, by=None, **fields):
    return world.browser(by or world.reviewer).post(f"/routers/logs/events/{number}/", {"route": route, **fields})


def test_a_correction_shows_in_the_rate_leaves_the_counts_and_teaches_identical_events(world, logs):
    logs.send(line(403), line(), line(), line())
    assert correct(world, 1, "normal", decline="on").status_code == 302
    assert (logs.counts, logs.totals.correction_rate) == ({"attack": 1, "normal": 3}, 0.25)
    logs.send(line(403))
    assert (logs.events[-1].route, logs.events[-1].decided_by, logs.calls) == ("normal", "person", 1)
    assert [item.state for item in logs.items] == ["declined"]


def test_a_correction_counts_once_and_can_be_withdrawn(world, logs):
    logs.send(line(404))
    correct(world, 1, "outage")
    correct(world, 1, "probe")
    assert logs.totals.corrected == 1
    correct(world, 1, "normal")
    logs.send(line(404))
    assert (logs.totals.corrected, logs.counts) == (0, {"normal": 2})


@pytest.mark.parametrize("then", ["normal", "probe"])
def test_what_a_correction_flagged_is_declined_when_the_correction_goes(world, logs, then):
    logs.send(line())
    correct(world, 1, "attack", act="on", **{"arguments.address": "192.0.2.1"})
    assert [item.state for item in logs.items] == ["in_review"]
    correct(world, 1, then)
    assert [item.state for item in logs.items] == ["declined"]


def test_withdrawing_a_correction_takes_the_ticked_action_once(world, logs):
    logs.send(line(403))
    correct(world, 1, "normal", decline="on")
    for _ in range(2):
        correct(world, 1, "attack", act="on")
    assert [item.state for item in logs.items] == ["declined", "in_review"]


def test_the_cost_by_model_leaves_out_unsure_calls(world, logs):
    world.apply(
        providers=[{"slug": "local", "base_url": world.models.url, "prices": {"fast": {"input": 1, "output": 2}}}]
    )
    logs.send(line(404))
    sure = logs.totals.cost
    logs.send(line(418))
    assert 0 < sure == logs.totals.model_cost == logs.totals.cost - logs.totals.unsure_cost < logs.totals.cost


def test_giving_an_unsure_event_a_route_takes_its_action_once_and_is_no_correction(world, logs):
    logs.send(line(418))
    fields = {"arguments.address": "192.0.2.1", "act": "on", "decline": "on"}
    correct(world, 1, "attack", **fields)
    correct(world, 1, "attack", **fields)
    unsure, attack = logs.items
    assert (unsure.state, attack.state, attack.reaction.count) == ("declined", "in_review", 1)
    assert attack.proposal == {"action": "attack", "arguments": {"address": "192.0.2.1"}}
    assert logs.totals.corrected == 0


def test_a_correction_with_an_argument_that_is_not_in_the_event_changes_nothing(world, logs):
    logs.send(line(404))
    response = correct(world, 1, "attack", act="on", **{"arguments.address": "203.0.113.5"})
    assert response.status_code == 422
    assert "is not in the event" in response.text
    assert 'value="203.0.113.5"' in response.text
    assert (logs.items, logs.totals.corrected) == ([], 0)


def test_roles_and_teams_are_kept_apart(world, logs):
    logs.send(line())
    assert correct(world, 1, "outage", by=world.submitter).status_code == 403
    assert world.browser(world.viewer).post("/routers/logs/send/", {"lines": "x"}).status_code == 403
    outsider = world.browser(world.outsider)
    assert {outsider.get(path).status_code for path in ("/routers/logs/", "/routers/logs/events/1/")} == {404}
    assert "Server logs" not in outsider.get("/routers/").text
    assert (len(logs.events), logs.totals.corrected) == (1, 0)


def test_an_events_text_stays_text_on_every_page(world, logs):
    logs.send(line(403, "/<b hx-get=/x>"), line(403, "/<b hx-get=/x>"), key="<i>k")
    browser = world.browser(world.reviewer)
    for path in ("/routers/logs/", "/routers/logs/events/1/", f"/items/{logs.items[0].public_id}/"):
        page = browser.get(path).text
        assert "&lt;b hx-get" in page
        assert "<b hx-get" not in page
        assert "<i>k" not in page


def test_the_live_view_takes_as_many_queries_for_many_events_as_for_few(world, logs):
    browser, counted = world.browser(world.viewer), []
    for size in (1, 30):
        logs.send(*(line(404, f"/.env{size}", f"192.0.2.{n}") for n in range(size)))
        with CaptureQueriesContext(connection) as queries:
            browser.get("/routers/logs/")
        counted.append(len(queries))
    assert counted[0] == counted[1]


def test_the_live_view_is_redrawn_only_when_something_changed(world, logs):
    browser = world.browser(world.viewer)
    poll = f"/routers/logs/?seen={browser.get('/routers/logs/').context['stamp']}"
    assert browser.get(poll, headers=HTMX).status_code == 204
    logs.send(line(path="/fresh"))
    assert "/fresh" in browser.get(poll, headers=HTMX).text


@pytest.mark.parametrize(
    ("query", "numbers", "older"),
    [
        ("", [4, 3], 3),
        ("before=3", [2, 1], None),
        ("route=probe", [3], None),
        ("q=LAMP", [1], None),
        ("q=ann", [4], None),
        ("item=nothing", [], None),
        ("before=x&q=%00", [4, 3], 3),
        (f"before={10**30}", [4, 3], 3),
    ],
)
def test_events_are_filtered_and_paged(world, logs, monkeypatch, query, numbers, older):
    monkeypatch.setattr(views, "PAGE_SIZE", 2)
    logs.send(line(path="/lamp"), line(), line(404, "/.env"))
    logs.send(line(), key="ann")
    context = world.browser(world.viewer).get(f"/routers/logs/?{query}").context
    assert ([event.number for event in context["events"]], context["older"]) == (numbers, older)


def test_the_live_view_warns_while_alerts_reach_nobody(world, logs, receiver):
    browser = world.browser(world.admin)
    assert "Nobody hears" in browser.get("/routers/logs/").text
    world.hook(receiver, events=["router.alert"])
    assert "Nobody hears" not in browser.get("/routers/logs/").text


def test_typed_events_are_sent_or_come_back_with_the_reason(world, logs):
    browser = world.browser(world.submitter)
    refused = browser.post("/routers/logs/send/", {"lines": "typed\n" * 1001})
    assert (refused.status_code, refused.text.count("typed")) == (422, 1001)
    browser.post("/routers/logs/send/", {"lines": f"{line()}\r\n\r\n{line(304)}"})
    assert logs.counts == {"normal": 2}
