"""The loop as steps: what is stored, and how each fault of a model ends."""

from datetime import timedelta
from decimal import Decimal

import pytest
import time_machine
from django.utils import timezone

from agents.transcript import Content
from reviews.core.errors import Conflict
from reviews.engine import workflow
from reviews.engine.config.lifecycle import delete_provider
from reviews.engine.workflow.transcripts import transcript_of
from reviews.models import Event, ModelCall, Pause, Provider, Step
from reviews.models.review import FindingMark
from reviews.tasks import job_for
from tests.support.model_server import Status, cut_off, fails, out_of_quota, passes, refuses, too_long
from tests.support.world import DRAFT


def outcomes(item, number):
    return [(c.critic, c.outcome) for c in item.revisions.get(number=number).critiques.all()]


def test_a_draft_that_passes_goes_to_review(world):
    item = world.drafted()
    assert (item.state, item.reason, item.shown.text) == ("in_review", "passed", DRAFT)
    assert outcomes(item, 1) == [("house-rules", "pass"), ("tone", "pass")]
    assert not Step.objects.exists()


def test_a_failed_free_check_causes_a_rewrite_before_any_paid_critic_runs(world):
    world.models.script("writer", "We guarantee it.", DRAFT)
    item = world.drafted()
    assert (item.shown.number, item.shown.parent.number, item.reason) == (2, 1, "passed")
    assert outcomes(item, 1) == [("house-rules", "fail")]
    assert len(world.models.requests_to("judge")) == 1


def test_the_best_draft_is_shown_when_rewrites_run_out(world):
    world.models.script("writer", "One small lamp.", "Two big chairs, sorry.", "We guarantee three tables!")
    world.models.script("judge", fails("Wrong product"))
    item = world.drafted()
    assert (item.reason, item.shown.number, item.revisions.count()) == ("rewrites_used", 2, 3)


def test_a_rejection_reaches_the_writer_and_the_item_returns(world):
    world.models.script("writer", DRAFT, "Your lamp comes on Friday.")
    item = world.work(world.decide(world.drafted(), "reject", "Name the day."))
    assert (item.state, item.shown.text, item.returns_to) == (
        "in_review",
        "Your lamp comes on Friday.",
        world.reviewer.user,
    )
    assert "Name the day." in world.models.prompts("writer")[1]
    assert outcomes(item, 2) == [("house-rules", "pass"), ("tone", "pass"), ("reviewer-comments", "pass")]


def test_every_call_is_logged_and_priced(world):
    prices = {"writer": {"input": 10, "output": 50}, "judge": {"input": 1, "output": 5}}
    world.apply(providers=[{"slug": "local", "base_url": world.models.url, "prices": prices}])
    item = world.drafted()
    calls = [(c.purpose, c.critic, c.model, c.input_tokens, c.cost) for c in item.model_calls.all()]
    assert calls == [("write", "", "writer", 100, Decimal("0.002")), ("check", "tone", "judge", 100, Decimal("0.0002"))]
    assert (item.usage.calls, item.usage.output_tokens, item.usage.cost) == (2, 40, Decimal("0.0022"))


def test_the_cost_is_unknown_when_one_price_is(world):
    prices = {"writer": {"input": 10, "output": 50}}
    world.apply(providers=[{"slug": "local", "base_url": world.models.url, "prices": prices}])
    assert world.drafted().usage.cost is None


def test_the_token_budget_stops_the_loop(world):
    world.pipeline(token_budget=200)
    world.models.script("judge", fails("Too curt"))
    item = world.drafted()
    assert (item.reason, item.revisions.count()) == ("budget", 1)


def test_a_rate_limit_is_waited_out_as_asked(world):
    world.models.script("writer", Status(429, headers={"Retry-After": "300"}), DRAFT)
    item = world.drafted()
    assert item.state == "drafting"
    assert "Trying again" in item.detail
    assert item.steps.get().run_at > timezone.now() + timedelta(seconds=290)
    item = world.work(item, hurry=True)
    assert (item.reason, item.detail) == ("passed", "")
    assert [bool(call.error) for call in item.model_calls.all()] == [True, False, False]


def test_a_writer_that_keeps_failing_while_others_work_fails_the_item_and_retry_resumes_it(world, settings):
    settings.REDRAFT_MODEL_ATTEMPTS = 2
    world.models.script("writer", Status(500), DRAFT, Status(500), DRAFT)
    item = world.drafted()
    world.drafted()
    item = world.work(item, hurry=True)
    assert item.state == "failed"
    assert "Tried 2 times" in item.detail
    assert world.work(workflow.retry(world.submitter, item)).reason == "passed"


@pytest.mark.parametrize("reply", [cut_off(), refuses(), "", too_long()], ids=["cut", "refused", "empty", "400"])
def test_an_unusable_draft_is_never_shown(world, reply):
    world.models.script("writer", reply)
    item = world.drafted()
    assert (item.state, item.shown, item.revisions.count()) == ("failed", None, 0)
    assert item.detail


def test_a_critic_error_is_no_pass_and_only_that_critic_runs_again(world):
    world.models.script("judge", "Lovely!", "Lovely!", passes())
    item = world.drafted()
    assert (item.state, item.reason) == ("in_review", "critic_error")
    item = world.work(workflow.retry(world.reviewer, item))
    assert item.reason == "passed"
    assert outcomes(item, 1) == [("house-rules", "pass"), ("tone", "error"), ("tone", "pass")]


def test_a_finished_critic_is_not_asked_again_while_another_is_retried(world):
    world.apply(critics=[{"slug": "facts", "kind": "llm", "model": "checker", "prompt": "Is it true?"}])
    world.pipeline(critics=["tone", "facts"])
    world.models.script("checker", Status(503), passes())
    item = world.drafted()
    assert item.state == "checking"
    item = world.work(item, hurry=True)
    assert (item.reason, outcomes(item, 1)) == ("passed", [("tone", "pass"), ("facts", "pass")])
    assert len(world.models.requests_to("judge")) == 1


@pytest.mark.parametrize("fault", [out_of_quota(), Status(401)], ids=["quota", "credentials"])
@pytest.mark.parametrize("model", ["writer", "judge"])
def test_a_provider_fault_pauses_it_and_its_items_resume_by_themselves(world, fault, model):
    world.models.script(model, fault, DRAFT if model == "writer" else passes())
    items = [world.submit() for _ in range(3)]
    items = [world.work(item) for item in items]
    assert all("is paused" in item.detail and item.state != "failed" for item in items)
    assert len(world.models.requests_to(model)) == 1

    with time_machine.travel(timezone.now() + timedelta(seconds=20)):
        assert [world.work(item).reason for item in items] == ["passed"] * 3
    assert not Pause.objects.exists()
    assert Event.objects.filter(type="provider.paused").count() == 1


def test_only_one_waiting_item_probes_a_provider_that_is_still_broken(world):
    world.models.script("writer", Status(401))
    for _ in range(3):
        world.drafted()
    with time_machine.travel(timezone.now() + timedelta(seconds=20)):
        world.work()
    assert ModelCall.objects.count() == 2


def test_a_new_key_resumes_waiting_items_at_once(world):
    world.models.script("writer", Status(401), DRAFT)
    item = world.drafted()
    world.apply(providers=[{"slug": "local", "base_url": world.models.url, "api_key": "sk-new"}])
    assert world.work(item).reason == "passed"
    assert world.models.headers[-1]["authorization"] == "Bearer sk-new"


def test_an_item_waits_for_a_missing_default_provider_and_never_uses_the_sample_model(world):
    world.pipeline(provider="default")
    item = world.drafted()
    assert (item.state, item.revisions.count()) == ("drafting", 0)
    assert "OPENAI_API_KEY" in item.detail


def test_a_private_provider_is_not_called_unless_allowed(world, settings):
    settings.REDRAFT_TRUST_LOOPBACK = False
    item = world.drafted()
    assert "REDRAFT_OUTBOUND_ALLOW" in item.detail
    assert world.models.requests == []


def test_an_item_under_way_keeps_its_critics_version(world):
    item = world.submit()
    world.apply(critics=[{"slug": "house-rules", "kind": "rules", "rules": [{"forbid": ["lamp"]}]}])
    assert world.work(item).reason == "passed"
    assert world.drafted().reason != "passed"


def test_a_paused_pipeline_holds_its_items(world):
    world.team.pipelines.update(paused=True)
    assert "is paused" in world.drafted().detail
    assert world.models.requests == []


def test_the_daily_budget_holds_new_items_until_tomorrow(world):
    prices = {"writer": {"input": 10_000, "output": 0}}
    world.apply(providers=[{"slug": "local", "base_url": world.models.url, "prices": prices}])
    world.pipeline(daily_budget="0.5")
    with time_machine.travel("2027-01-05 12:00Z"):
        first, second = world.drafted(), world.drafted()
    assert first.reason == "passed"
    assert "daily budget of $0.5" in second.detail
    with time_machine.travel("2027-01-07 00:00Z"):
        assert world.work(second).reason == "passed"


def test_work_that_has_started_reserves_its_part_of_the_daily_budget(world):
    prices = {"writer": {"input": 100, "output": 0}}
    world.apply(providers=[{"slug": "local", "base_url": world.models.url, "prices": prices}])
    world.pipeline(daily_budget="0.5", critics=[], max_rewrites=1)
    items = [world.submit() for _ in range(10)]
    jobs = [job_for(step) for step in Step.objects.order_by("rank")]
    for job in jobs:
        job.prepare()
    started = [job.step.reserved for job in jobs if not job.waits]
    assert 1 < len(started) < 10
    assert sum(started) <= Decimal("0.5") < sum(started) + started[0]
    assert "kept for items that have started" in jobs[-1].waits[0].cause
    world.work(hurry=True)
    assert {world.work(item, hurry=True).state for item in items[: len(started)]} == {"in_review"}
    assert not Step.objects.exclude(reserved=None)


def test_a_daily_budget_counts_the_tokens_of_a_model_without_a_price(world):
    world.pipeline(daily_budget="0.0001")
    first, second = world.drafted(), world.drafted()
    assert (first.reason, first.usage.cost) == ("passed", None)
    assert "has spent its daily budget" in second.detail


def test_a_cost_budget_counts_the_tokens_of_a_model_without_a_price(world):
    world.pipeline(cost_budget="0.0001")
    item = world.drafted()
    assert (item.reason, item.calls) == ("budget", 1)
    assert transcript_of(item).usage.unpriced_tokens == item.usage.tokens


def test_without_a_writer_a_rejection_waits_for_the_submitter(world):
    world.pipeline(writer="none")
    item = world.drafted(draft="We guarantee it.")
    assert item.reason == "checks_failed"
    item = world.decide(item, "reject", "No promises.")
    assert item.state == "awaiting_revision"
    item = world.work(workflow.revise(world.submitter, item, Content(text="It ships today.")))
    assert (item.reason, item.shown.number, item.shown.origin) == ("passed", 2, "submitted")


def test_a_finding_that_the_reviewer_dismissed_does_not_reach_the_writer(world):
    world.models.script("judge", passes("Mention penguins", "Thank them"))
    item = world.drafted()
    finding = item.shown.standing_critiques["tone"].value.findings[0]
    FindingMark.objects.create(
        revision=item.shown, critic="tone", finding=finding.id, author=world.reviewer.user, verdict="dismissed"
    )
    world.work(world.decide(item, "reject", "Shorter."))
    redraft = world.models.prompts("writer")[1]
    assert ("penguins" in redraft, "Thank them" in redraft) == (False, True)


def test_the_environments_provider_works_before_any_worker_has_started(world, settings):
    settings.OPENAI_BASE_URL = world.models.url
    world.pipeline(provider="default")
    assert world.drafted().reason == "passed"


def test_a_provider_cannot_be_deleted_while_an_open_item_is_pinned_to_it(world):
    world.submit()
    world.pipeline(provider="sample")
    with pytest.raises(Conflict, match="Open items"):
        delete_provider(Provider.objects.get(), actor=world.admin.user)
