"""Which failures pause a provider, which fail an item, and what waiting items say."""

from datetime import timedelta

import pytest
import time_machine
from django.utils import timezone

from reviews.core.errors import Conflict, Forbidden
from reviews.engine import workflow
from reviews.engine.providers import pausing
from reviews.engine.steps import queue
from reviews.engine.workflow import waiting
from reviews.features.editors import trials
from reviews.models import Event, Item, ModelCall, Pause, Provider, Step, Worker
from tests.agents.test_provider_replies import REPLIES
from tests.support.model_server import Completion, Disconnect, Status, calls_tool, passes, prompt_of
from tests.support.world import DRAFT

UNHEARD_OF = Status(400, {"error": {"message": "Kontingent erschöpft."}})


@pytest.fixture
def clock():
    with time_machine.travel(timezone.now()) as traveller:
        yield traveller


def run_for(world, clock, seconds, *, every=5):
    for _ in range(seconds // every):
        world.work()
        clock.shift(every)
    world.work()


def states():
    return sorted(Item.objects.values_list("state", flat=True))


def only_for(word, reply):
    return lambda body: reply if word in prompt_of(body) else DRAFT


@pytest.mark.parametrize(
    "reply",
    [Status(503), Status(429), Disconnect(), UNHEARD_OF, REPLIES["spend cap"], REPLIES["daily quota"]],
    ids=["503", "429", "disconnect", "any 400", "spend cap", "daily quota"],
)
@pytest.mark.parametrize("model", ["writer", "judge"])
def test_an_outage_of_hours_fails_nothing_and_ends_by_itself(world, clock, model, reply):
    world.models.script(model, reply)
    for _ in range(6):
        world.submit()
    run_for(world, clock, 3 * 3600, every=1200)
    assert all("is paused" in item.detail for item in Item.objects.all())
    assert ModelCall.objects.filter(model=model).count() <= 5 + 9

    world.models.script("writer", DRAFT).script("judge", passes())
    run_for(world, clock, 150, every=150)
    assert [(item.reason, item.detail) for item in Item.objects.all()] == [("passed", "")] * 6
    assert not Pause.objects.exists()
    assert [event.type for event in Event.objects.filter(type__in=["provider.paused", "item.failed"])] == [
        "provider.paused"
    ]


def test_a_daily_quota_pauses_at_once_and_says_so(world):
    world.models.script("writer", REPLIES["daily quota"])
    assert "is paused for the model writer. The provider is out of quota" in world.drafted().detail


def test_one_item_alone_outlasts_any_number_of_server_errors(world, clock):
    world.models.script("writer", Status(503))
    item = world.submit()
    run_for(world, clock, 7000, every=350)
    assert len(world.models.requests) == 21
    world.models.script("writer", DRAFT, Status(503), DRAFT)
    world.drafted()
    run_for(world, clock, 700, every=350)
    assert world.work(item).reason == "passed"


def test_a_wait_given_in_milliseconds_is_kept(world, clock):
    world.models.script("writer", REPLIES["wait in milliseconds"], DRAFT)
    item = world.submit()
    run_for(world, clock, 40)
    assert len(world.models.requests) == 1
    clock.shift(6)
    assert world.work(item).reason == "passed"


@pytest.mark.parametrize("reply", [REPLIES["firewall page for one prompt"], Status(500)], ids=["403", "500"])
def test_an_item_that_fails_while_others_work_fails_alone(world, clock, settings, reply):
    world.models.script("writer", only_for("DROP TABLE", reply))
    blocked = world.submit("DROP TABLE")
    for _ in range(settings.REDRAFT_MODEL_ATTEMPTS):
        assert world.drafted().reason == "passed"
        clock.shift(60)
    blocked = world.work(blocked)
    assert blocked.state == "failed"
    assert "key" not in blocked.detail
    assert not Event.objects.filter(type="provider.paused").exists()


def test_prompts_that_never_work_do_not_keep_the_provider_paused(world, clock):
    world.models.script("writer", only_for("DROP TABLE", Status(403)))
    for _ in range(5):
        world.submit("DROP TABLE")
    world.work()
    assert Pause.objects.exists()
    healthy = world.submit()
    run_for(world, clock, 15, every=1)
    assert world.work(healthy).reason == "passed"
    assert states() == ["failed"] * 5 + ["in_review"]
    assert not Pause.objects.exists()

    for _ in range(5):
        world.drafted("DROP TABLE")
    assert Pause.objects.exists()
    assert states().count("failed") == 5, "the next pause does not bring them back"


def test_an_item_that_failed_before_the_outage_was_clear_goes_on_with_the_rest(world, clock):
    world.models.script("writer", UNHEARD_OF)
    world.submit()
    run_for(world, clock, 15)
    assert states() == ["failed"]
    world.submit()
    run_for(world, clock, 5)
    assert states() == ["drafting"] * 2
    world.models.script("writer", DRAFT)
    run_for(world, clock, 15)
    assert states() == ["in_review"] * 2


def test_an_error_that_repeats_the_prompt_pauses_nothing(world):
    world.models.script("writer", Status(400, {"error": {"message": "Rejected: What is my credit balance?"}}))
    world.drafted()
    assert not Pause.objects.exists()


def test_a_rate_limit_uses_no_attempts_although_others_work(world, clock, settings):
    world.models.script("writer", only_for("Unlucky", Status(429)))
    unlucky = world.submit("Unlucky")
    for _ in range(settings.REDRAFT_MODEL_ATTEMPTS + 2):
        world.drafted()
        clock.shift(400)
    world.models.script("writer", DRAFT)
    assert world.work(unlucky).reason == "passed"


def test_a_writer_between_tools_waits_out_a_rate_limit_and_does_not_start_over(world):
    world.pipeline(writer={"kind": "tools"})
    limited = Status(429, headers={"retry-after-ms": "10"})
    world.models.script("writer", calls_tool("calculator", expression="2+2"), limited, limited, DRAFT)
    assert world.drafted().reason == "passed"
    assert len(world.models.requests_to("writer")) == 4


def test_a_draft_whose_check_gave_up_before_the_outage_was_clear_is_checked_with_the_rest(world, clock):
    world.models.script("judge", UNHEARD_OF)
    first = world.submit()
    run_for(world, clock, 15)
    assert world.work(first).reason == "critic_error"
    world.submit()
    run_for(world, clock, 10)
    world.models.script("judge", passes())
    run_for(world, clock, 15)
    assert world.work(first).reason == "passed"


def test_a_call_whose_prompt_was_cut_is_paid_for(world):
    world.models.script("writer", Completion(DRAFT, usage={"prompt_tokens": 2048, "completion_tokens": 9, "cost": 0.5}))
    item = world.drafted("The lamp has left our store. " * 2800)
    assert (item.state, item.usage.tokens, item.usage.cost) == ("failed", 2057, 0.5)


def test_one_models_outage_leaves_the_providers_other_models_alone(world):
    world.pipeline("other", model="spare")
    world.models.script("writer", Status(503)).script("spare", DRAFT)
    for _ in range(5):
        world.drafted()
    assert world.drafted(pipeline="other").reason == "passed"
    assert Pause.objects.get().model == "writer"


def test_waiting_items_follow_the_newest_cause_and_drop_it_with_the_pause(world, clock):
    world.models.script("writer", Status(401), Status(503, {"error": {"message": "Back at noon."}}))
    for _ in range(4):
        world.drafted()
    run_for(world, clock, 10, every=10)
    waiting.refresh_reasons()
    assert all("Back at noon." in item.detail for item in Item.objects.all())
    pausing.resume(Provider.objects.get())
    waiting.refresh_reasons()
    assert {item.detail for item in Item.objects.all()} == {""}


def test_a_step_that_was_put_back_just_after_the_pause_ended_is_released(world):
    world.models.script("writer", Status(401), DRAFT)
    item = world.drafted()
    pausing.release_late_arrivals()
    assert Step.objects.get(item=item).held_by
    Pause.objects.all().delete()
    pausing.release_late_arrivals()
    assert world.work(item).reason == "passed"


@pytest.mark.parametrize("status", [401, 403])
def test_testing_a_forbidden_model_pauses_nothing(world, status):
    world.models.script("forbidden", Status(status))
    trial = trials.try_provider(world.admin, Provider.objects.get(), "forbidden")
    world.work()
    trial.refresh_from_db()
    assert f"HTTP {status}" in trial.result["error"]
    assert not Pause.objects.exists()


def test_a_passed_test_ends_the_pause_and_clears_its_banner(world):
    world.models.script("writer", Status(401), DRAFT)
    item = world.drafted()
    admin = world.browser(world.admin)
    assert "Retry now" in admin.get("/settings/providers/local/").text
    trial = trials.try_provider(world.admin, Provider.objects.get(), "writer")
    assert world.work(item).reason == "passed"
    assert '<div id="pauses" class="stack" hidden hx-swap-oob' in admin.get(f"/trials/{trial.public_id}/").text


def test_a_reviewer_takes_a_waiting_draft_without_its_check_and_it_has_not_passed(world):
    world.models.script("judge", Status(401))
    item = world.drafted()
    with pytest.raises(Forbidden):
        workflow.take_unchecked(world.submitter, item)
    item = workflow.take_unchecked(world.reviewer, item)
    outcomes = {slug: critique.outcome for slug, critique in item.shown.standing_critiques.items()}
    assert (item.state, item.reason, outcomes) == (
        "in_review",
        "critic_error",
        {"house-rules": "pass", "tone": "error"},
    )
    assert not item.steps.exists()
    with pytest.raises(Conflict):
        workflow.take_unchecked(world.colleague, item)

    world.models.script("judge", passes())
    pausing.resume(Provider.objects.get())
    assert world.work(workflow.retry(world.reviewer, item)).reason == "passed"


def test_a_queued_item_says_that_no_worker_runs_or_how_many_are_ahead(world):
    first, _, third = world.submit(), world.submit(), world.submit()
    assert "No worker is running" in waiting.reason(third)
    Worker.objects.create(name="worker", concurrency=1)
    assert (waiting.reason(first), waiting.reason(third)) == ("", "2 items are ahead of it.")


def test_a_pause_is_probed_although_the_clock_was_set_back(world, clock):
    world.models.script("writer", Status(401), DRAFT)
    item = world.drafted()
    clock.shift(timedelta(hours=-1))
    queue.follow_clock()
    clock.shift(10)
    assert world.work(item).reason == "passed"
