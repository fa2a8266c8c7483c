"""A round runs under one lease, stores each result as it comes, and gives way to more urgent work."""

import pytest
from django.db import connection

from agents.critics.rules import RulesCritic
from reviews.engine import workflow
from reviews.engine.steps import execution
from reviews.engine.steps.job import Lane
from reviews.engine.steps.runner import Runner
from reviews.engine.workflow.rounds import QUICK_CHARACTERS
from reviews.models import Item, ModelCall, Step
from reviews.tasks import job_for
from tests.support.model_server import Status, fails, passes
from tests.support.steps import claim_next
from tests.support.world import DRAFT

REWRITE = "Thank you for waiting. The parcel left us this morning."


@pytest.fixture
def one_rewrite(world):
    world.models.script("writer", DRAFT, REWRITE).script("judge", fails("Too curt"), passes())


def run_round(between_turns):
    """Run the next step, calling a function after each turn but the last."""

    def may_go_on(job):
        between_turns()
        return True

    execution.run(job_for(claim_next(Lane.MODEL)), may_go_on)


def test_each_result_is_stored_under_the_same_fence_before_the_next_call(world, one_rewrite):
    item, seen = world.submit(), []

    def note():
        now = Item.objects.get()
        seen.append((now.state, now.revisions.count(), now.calls, *Step.objects.values_list("pk", "fence")))

    step = item.steps.get().pk, 1
    run_round(note)
    assert seen == [("checking", 1, 1, step), ("drafting", 1, 2, step), ("checking", 2, 3, step)]
    assert (Item.objects.get().shown.text, Step.objects.count()) == (REWRITE, 0)


def test_a_worker_that_dies_in_mid_round_repeats_no_stored_call(world, one_rewrite):
    item = world.submit()

    def die():
        if ModelCall.objects.count() == 2:
            raise SystemExit

    with pytest.raises(SystemExit):
        run_round(die)
    item = world.work(item, hurry=True)
    assert (item.reason, item.shown.text, len(world.models.requests)) == ("passed", REWRITE, 4)


def test_a_takeover_in_mid_round_ends_the_first_workers_round(world, one_rewrite):
    item = world.submit()
    run_round(lambda: Step.objects.update(fence=2))
    assert [critique.critic for critique in item.revisions.get().critiques.all()] == ["house-rules"]
    assert len(world.models.requests) == 2


def test_a_persons_own_text_in_mid_round_is_not_written_over(world, one_rewrite):
    item = world.submit()
    run_round(lambda: workflow.edit(world.reviewer, item, revision=0, text="My own words."))
    item = world.work(item)
    assert (item.state, item.shown.text, item.revisions.count()) == ("in_review", "My own words.", 2)


def test_pausing_a_pipeline_during_a_call_holds_the_rest_of_the_round(world, one_rewrite):
    item = world.submit()
    job = job_for(claim_next(Lane.MODEL))
    call = job.call
    job.call = lambda: (call(), world.team.pipelines.update(paused=True))
    execution.run(job)
    assert "is paused" in world.work(item).detail
    assert len(world.models.requests) == 1


def test_each_turn_has_its_own_attempts(world, settings):
    settings.REDRAFT_MODEL_ATTEMPTS = 2
    world.models.script("writer", Status(500), DRAFT).script("judge", Status(500), passes())
    item = world.work(world.work(world.drafted(), hurry=True), hurry=True)
    assert item.reason == "passed"


@pytest.mark.parametrize(("priority", "order"), [(1, ["old", "new", "new", "old"]), (0, ["old", "old", "new", "new"])])
def test_a_busy_worker_interrupts_a_round_only_for_more_urgent_work(world, priority, order):
    old = world.submit("old")

    def job_that_sees_a_new_item_arrive(step):
        if Item.objects.count() == 1:
            world.submit("new", priority=priority)
        return job_for(step)

    Runner(job_that_sees_a_new_item_arrive, concurrency=1).drain(Lane.MODEL)
    assert [call.item.title for call in ModelCall.objects.all()] == order
    assert world.work(old).reason == "passed"


@pytest.mark.parametrize("size", [QUICK_CHARACTERS, QUICK_CHARACTERS + 1])
def test_a_workers_free_checks_run_outside_the_write_lock(world, monkeypatch, size):
    world.pipeline(critics=["house-rules"])
    world.models.script("writer", "x" * size)
    check, outside, seen = RulesCritic.check, len(connection.atomic_blocks), []

    def watched(*arguments):
        seen.append(len(connection.atomic_blocks) > outside)
        return check(*arguments)

    monkeypatch.setattr(RulesCritic, "check", watched)
    assert world.drafted().reason == "passed"
    assert seen == [False]


@pytest.mark.parametrize(("verdicts", "queries"), [([passes()], 26), ([fails("Too curt"), passes()], 40)])
def test_a_round_takes_a_fixed_number_of_queries_for_each_turn(world, assert_queries, verdicts, queries):
    world.drafted()  # The first item also parses the pipeline and makes the team's signing secret.
    world.models.script("writer", DRAFT, REWRITE).script("judge", *verdicts)
    world.submit()
    job = job_for(claim_next(Lane.MODEL))
    with assert_queries(queries):
        execution.run(job)


def test_a_decision_takes_a_fixed_number_of_queries(world, assert_queries):
    item = world.drafted()
    reviewer = world.reviewer
    with assert_queries(10):
        workflow.decide(reviewer, item, revision=1, action="approve")
