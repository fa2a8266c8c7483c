import pytest

from reviews.engine.steps import execution
from reviews.engine.steps.job import Lane
from reviews.features.routers import jobs, receiving
from reviews.models import Step
from reviews.tasks import job_for
from tests.support.model_server import Disconnect, Status, out_of_quota, prompt_of
from tests.support.routing import by_status, line
from tests.support.steps import claim_next


def wait(world, clock, seconds):
    for _ in range(seconds // 3):
        clock.shift(3)
        world.work()


def test_identical_events_share_one_call_until_the_router_changes(world, logs):
    logs.send(line(404), line(404), work=False)
    logs.send(line(404))
    logs.send(line(404), work=False)
    assert (logs.calls, logs.counts) == (1, {"normal": 4})
    logs.configure(instructions="Be careful.")
    logs.send(line(404))
    assert logs.calls == 2


def test_more_identical_events_than_one_batch_are_all_routed(world, logs, monkeypatch):
    monkeypatch.setattr(receiving, "BATCH", 2)
    for _ in range(3):
        logs.send(line(403), line(403), work=False)
    world.work()
    assert (logs.calls, logs.counts, logs.totals.pending) == (1, {"attack": 6}, 0)
    assert [item.reaction.count for item in logs.items] == [6]


def test_an_unsure_event_goes_to_its_pipeline_after_one_call(world, logs):
    world.pipeline("investigate", task="Look into {{ text }}")
    logs.configure(unsure={"action": "draft", "pipeline": "investigate"})
    world.models.script("fast", "I would rather chat.")
    logs.send(line(418))
    (item,) = logs.items
    assert (item.pipeline.slug, item.inputs, item.state) == ("investigate", {"text": line(418)}, "in_review")
    assert (logs.calls, logs.events[0].reason) == (1, "The model's reply could not be read.")


def test_a_router_without_a_model_calls_none(logs):
    logs.configure(use_model=False, provider="nowhere")
    logs.send(line(500), work=False)
    assert (logs.counts, len(logs.items), Step.objects.count()) == ({"unsure": 1}, 1, 0)


def test_events_wait_out_a_short_outage(world, logs, clock):
    world.models.script("fast", Status(503))
    logs.send(*(line(404, f"/{n}") for n in range(5)))
    assert (logs.calls, logs.totals.pending) == (1, 5)
    assert "HTTP 503" in logs.router.failure
    world.models.script("fast", by_status)
    wait(world, clock, 6)
    assert (logs.counts, logs.router.failure) == ({"normal": 5}, "")


@pytest.mark.parametrize(
    "fault", [Status(500), Disconnect(), out_of_quota(), Status(429, headers={"Retry-After": "9999"})]
)
def test_in_a_long_outage_events_go_to_a_person_and_are_asked_anew_later(world, logs, clock, fault):
    world.models.script("fast", fault)
    logs.send(*(line(404, f"/{n}") for n in range(12)))
    wait(world, clock, 45)
    assert (logs.counts, logs.totals.pending, len(logs.items)) == ({"unsure": 12}, 0, 12)
    assert logs.calls < 12
    assert logs.events[0].reason.startswith("The model did not answer.")
    world.models.script("fast", by_status)
    clock.shift(3600)
    logs.send(line(404, "/0"), line(404, "/1"))
    assert logs.counts == {"unsure": 12, "normal": 2}


def test_a_missing_provider_holds_no_event_for_ever(world, logs, clock):
    assert "No provider" in logs.configure(provider="default").notice
    logs.send(line(404))
    wait(world, clock, 45)
    assert logs.counts == {"unsure": 1}
    assert "No provider “default”" in logs.events[0].reason


def test_one_event_that_always_fails_is_given_up_while_others_are_routed(world, logs, clock):
    world.models.script("fast", lambda body: Status(500) if "/poison" in prompt_of(body) else by_status(body))
    logs.send(line(404, "/poison"))
    for n in range(20):
        clock.shift(3)
        logs.send(line(404, f"/{n}"))
    wait(world, clock, 6)
    assert logs.counts == {"unsure": 1, "normal": 20}


def test_a_lasting_fault_makes_the_event_unsure_at_once(world, logs):
    world.models.script("fast", Status(400, {"error": {"message": "Over the context length."}}))
    logs.send(line(404))
    assert "too long" in logs.events[0].reason
    assert logs.counts == {"unsure": 1}


def test_an_internal_error_sends_the_event_to_a_person(logs, monkeypatch):
    monkeypatch.setattr(jobs, "ask", lambda *arguments: 1 / 0)
    logs.send(line(404))
    assert (logs.counts, len(logs.items)) == ({"unsure": 1}, 1)


def test_a_worker_that_was_taken_over_counts_nothing(world, logs):
    logs.send(line(403), work=False)
    slow = job_for(claim_next(Lane.TRIAGE, "slow"))
    slow.prepare()
    slow.call()
    world.work(hurry=True)
    execution.conclude(slow)
    assert (logs.calls, logs.counts, logs.totals.pending, len(logs.items)) == (2, {"attack": 1}, 0, 1)


def test_one_routers_backlog_does_not_hold_up_another(world, logs):
    other = logs.configure(slug="other").entry
    logs.send(*(line(404, f"/{n}") for n in range(900)), work=False)
    (event,) = receiving.receive(other, [receiving.Incoming(line(500))]).events
    order = [step.args["question"] for step in Step.objects.order_by("rank", "id")]
    assert order.index(event.question_id) < 450
