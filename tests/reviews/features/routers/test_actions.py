import pytest

from reviews.engine import workflow
from reviews.features.routers.actions import sum_up_repeats
from reviews.models import Event
from reviews.models.notifications import Channel, Notification
from tests.support.routing import ROUTES, line


def probe(n=0, address="192.0.2.1"):
    return line(404, f"/.env?{n}", address)


def alerts():
    return [event.data for event in Event.objects.filter(type="router.alert")]


def test_a_flagged_action_is_delivered_only_once_approved(world, logs, receiver):
    world.hook(receiver)
    logs.send(line(403, address="203.0.113.9"), probe())
    block, attack = logs.items
    world.work(world.decide(block, "decline"))
    assert not receiver.requests
    world.work(world.decide(attack))
    (payload,) = receiver.payloads
    data = payload["data"]
    assert (payload["type"], data["action"], data["arguments"]) == (
        "item.approved",
        "attack",
        {"address": "203.0.113.9"},
    )
    assert (data["text"], data["metadata"]["router"]) == (line(403, address="203.0.113.9"), "logs")


def test_a_flood_is_one_item_with_a_count_and_never_changes_what_is_approved(world, logs, receiver):
    world.hook(receiver)
    logs.send(probe(0), probe(1), key="client")
    (seen,) = logs.items
    logs.send(probe(2), probe(3, "192.0.2.2"), key="client")
    assert [(item.reaction.count, item.proposal["arguments"]["address"]) for item in logs.items] == [
        (3, "192.0.2.1"),
        (1, "192.0.2.2"),
    ]
    world.work(world.decide(seen))
    data = receiver.payloads[0]["data"]
    assert (data["text"], data["action"], data["arguments"]) == (probe(0), "block", {"address": "192.0.2.1"})


def test_no_event_joins_an_item_in_its_undo_window_or_after_its_decision(world, logs):
    logs.send(probe())
    first = world.decide(logs.items[0], "decline", undoable=True)
    logs.send(probe())
    workflow.undo(world.reviewer, first.pending)
    world.decide(logs.items[0])
    world.decide(logs.items[1])
    logs.send(probe())
    assert [item.reaction.count for item in logs.items] == [1, 1, 1]


@pytest.mark.parametrize(
    ("group_by", "counts"), [(None, [3, 1, 1]), ("text", [2, 1, 1, 1]), ("arguments", [5]), ("none", [1] * 5)]
)
def test_a_route_chooses_which_events_are_repeats(logs, group_by, counts):
    logs.configure(routes=[ROUTES[1] | {"group_by": group_by}])
    logs.send(probe(0), probe(0), probe(1), key="a")
    logs.send(probe(0), probe(1))
    assert [item.reaction.count for item in logs.items] == counts


def test_different_tickets_of_one_customer_each_get_a_draft(world, logs):
    logs.configure(
        routes=[
            {
                "name": "ask",
                "pattern": "(?P<ticket>.+)",
                "action": "draft",
                "pipeline": "support",
                "arguments": ["ticket"],
            }
        ]
    )
    logs.send("Where is it?", "Where is it?", "Is it blue?", key="ann")
    assert [(item.inputs["ticket"], item.reaction.count) for item in logs.items] == [
        ("Where is it?", 2),
        ("Is it blue?", 1),
    ]


def test_a_draft_that_its_pipeline_refuses_goes_to_a_person(world, logs):
    world.pipeline("investigate", task="{{ text }}")
    logs.configure(unsure={"action": "draft", "pipeline": "investigate"})
    world.pipeline("investigate", task="{{ text }} {{ host }}")
    logs.send(line(418))
    (item,) = logs.items
    assert (item.kind, item.shown.text) == ("flag", line(418))
    assert "inputs.host" in item.reaction.note


def test_an_alert_is_signed_sent_at_once_and_is_no_approval(world, logs, receiver):
    world.hook(receiver, events=["item.approved", "router.alert"])
    logs.send(line(500), key="web-1")
    (payload,) = receiver.payloads
    assert payload["type"] == "router.alert"
    assert payload["data"] == {
        **{"router": "logs", "router_version": 1, "route": "outage", "key": "web-1", "window": False},
        **{"action": "outage", "arguments": {}, "text": line(500), "events": [1], "count": 1, "repeat": False},
    }
    assert not logs.items


def test_an_alert_goes_to_the_teams_chat(world, logs):
    Channel.objects.create(team=world.team, name="On call", service="Slack", topics=["alerts"])
    logs.configure(routes=[{"name": "outage", "pattern": " 500 ", "action": "notify"}])
    logs.send(line(500), line(500), work=False)
    message = Notification.objects.get()
    assert (message.subject, message.lines) == ("Server logs: outage, 2 events", [line(500)])
    assert message.path == "/routers/logs/events/1/"


def test_repeats_of_an_alert_are_summed_up_when_its_quiet_time_ends(logs, clock):
    for _ in range(4):
        logs.send(line(500))
    logs.send(line(500, "/other"))
    sum_up_repeats()
    assert len(alerts()) == 2
    clock.shift(301)
    sum_up_repeats()
    sum_up_repeats()
    logs.send(line(500))
    assert [(alert["count"], alert["repeat"]) for alert in alerts()] == [(1, False), (1, False), (4, True), (1, False)]


def watch(logs, **window):
    logs.configure(routes=[ROUTES[0] | {"window": {"count": 3, "minutes": 1, **window}}], key_pattern=r"^\S+")


def test_a_window_fires_once_with_its_events_attached(world, logs, clock):
    watch(logs, propose="throttle")
    logs.send(line(path="/old"))
    clock.shift(61)
    logs.send(line(path="/a"), line(address="192.0.2.2"))
    clock.shift(50)
    logs.send(line(path="/b"))
    assert not logs.items
    logs.send(line(path="/c"))
    logs.send(*[line(path="/more")] * 4)
    (item,) = logs.items
    assert item.shown.text.split("\n") == [line(path="/a"), line(path="/b"), line(path="/c")]
    assert (item.proposal["action"], item.metadata["key"]) == ("throttle", "192.0.2.1")
    assert item.reaction.count == item.reaction.burst_events.count() == 7


def test_a_decided_window_fires_again_only_for_a_new_pile(world, logs, clock):
    watch(logs)
    logs.send(*[line()] * 3)
    world.decide(logs.items[0])
    logs.send(*[line()] * 5)
    assert [(item.reaction.count, item.reaction.late) for item in logs.items] == [(8, 5)]
    clock.shift(61)
    logs.send(line(), line())
    assert len(logs.items) == 1
    logs.send(line())
    assert len(logs.items) == 2


def test_a_window_counts_model_routed_events_by_when_they_came(world, logs, clock):
    watch(logs, action="notify")
    for n in range(3):
        logs.send(line(404, f"/slow/{n}"), work=False)
        clock.shift(40)
    for n in range(4):
        logs.send(line(404, f"/fast/{n}", "192.0.2.9"), work=False)
    world.work()
    clock.shift(61)
    sum_up_repeats()
    assert [(alert["key"], alert["window"], alert["events"]) for alert in alerts()] == [("192.0.2.9", True, [4, 5, 6])]
