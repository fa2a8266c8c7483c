"""Leases, fencing, order and the sweeper."""

from contextlib import nullcontext
from datetime import timedelta

import pytest
import time_machine
from django.db import connection
from django.utils import timezone

from reviews.engine import workflow
from reviews.engine.steps import execution, queue
from reviews.engine.steps.job import Lane
from reviews.engine.steps.runner import Runner
from reviews.engine.steps.shares import Shares
from reviews.features.maintenance.erasure import erase
from reviews.models import Item, ModelCall, Step
from reviews.tasks import job_for
from tests.support.steps import claim_next


def after(**delta):
    return time_machine.travel(timezone.now() + timedelta(**delta))


def test_a_leased_step_is_left_alone_until_its_lease_ends(world):
    item = world.submit()
    assert claim_next(Lane.MODEL, "dead worker")
    assert world.work(item).state == "drafting"
    with after(seconds=61):
        assert world.work(item).state == "in_review"


def test_an_overtaken_worker_stores_its_cost_but_not_its_result(world):
    item = world.submit()
    slow = job_for(claim_next(Lane.MODEL, "slow worker"))
    slow.prepare()
    slow.call()
    with after(seconds=61):
        newer = claim_next(Lane.MODEL, "other worker")
    execution.conclude(slow)
    assert item.revisions.count() == 0
    execution.run(job_for(newer))
    item = world.work(item)
    assert (item.revisions.count(), item.usage.calls) == (1, 3)


@pytest.mark.django_db(transaction=True)
def test_erasing_during_a_call_stores_nothing_and_stops_no_other_work(world, caplog):
    erased, other = world.submit(), world.submit()
    job = job_for(claim_next(Lane.MODEL))
    call = job.call
    job.call = lambda: (call(), erase(erased))
    execution.run(job)
    assert (ModelCall.objects.count(), caplog.text, world.work(other).state) == (0, "", "in_review")


def test_cancelling_during_a_call_drops_the_draft(world):
    item = world.submit()
    job = job_for(claim_next(Lane.MODEL))
    job.prepare()
    job.call()
    workflow.cancel(world.submitter, item)
    execution.conclude(job)
    item = world.work(item)
    assert (item.state, item.revisions.count(), item.usage.calls) == ("cancelled", 0, 1)


def test_cancelling_just_after_the_claim_is_no_error(world, caplog):
    item = world.submit()
    job = job_for(claim_next(Lane.MODEL))
    workflow.cancel(world.submitter, item)
    execution.run(job)
    assert (caplog.records, item.revisions.count()) == ([], 0)


def test_a_step_that_keeps_killing_workers_fails_its_item(world):
    item = world.submit()
    for _ in range(execution.MAX_TAKEOVERS):
        claim_next(Lane.MODEL, "doomed worker")
        Step.objects.update(run_at=timezone.now())
    item = world.work(item)
    assert (item.state, item.detail) == ("failed", "A worker stopped 8 times during this step.")


def test_urgent_items_go_first_and_then_the_oldest(world):
    world.submit("first"), world.submit("second"), world.submit("urgent", priority=5)
    world.work()
    assert [item.title for item in Item.objects.order_by("queued_at")] == ["urgent", "first", "second"]


def test_imports_providers_and_single_items_take_turns(world):
    world.pipeline("other", provider="sample", critics=[])
    for batch in "AB":
        rows = [workflow.Submission(inputs={"ticket": f"import {batch}"})] * 3
        workflow.submit_all(world.submitter, world.team.pipelines.get(slug="support"), rows, imported=True, batch=batch)
    for _ in range(3):
        world.submit("single")
    world.submit("other provider", pipeline="other")
    world.work()
    first_four = {item.title for item in Item.objects.order_by("queued_at")[:4]}
    assert first_four == {"import A", "import B", "single", "other provider"}


def test_a_group_alone_has_every_thread_and_a_newcomer_gets_its_share_at_once():
    shares = Shares(8, spare=16)
    assert shares.room_for("slow") == 8
    shares.running["slow"] = 8
    assert (shares.room_for("slow"), shares.room_for("new")) == (0, 4)
    shares.running["new"] = 4
    shares.end("slow")
    assert (shares.room_for("slow"), shares.room_for("new")) == (0, 0)


def test_after_the_clock_is_set_back_no_step_waits_longer_than_it_was_told_to(world):
    decided = world.decide(world.drafted(), undoable=True)
    queued = world.submit()
    with after(hours=-1):
        queue.follow_clock()
        assert (world.work(queued).state, world.work(decided).state) == ("in_review", "in_review")
        with after(seconds=30):
            assert world.work(decided).state == "approved"


def test_a_running_step_keeps_its_lease_and_a_stopping_worker_hands_it_back(world):
    world.submit()
    runner = Runner(job_for)
    assert runner._claim(Lane.MODEL)
    with after(seconds=50):
        runner.renew_leases()
    with after(seconds=100):
        assert not queue.due(Lane.MODEL).exists()
    runner.abandon()
    assert claim_next(Lane.MODEL, "next worker").takeovers == 0


@pytest.mark.django_db(transaction=True)
def test_a_thread_that_waits_for_its_turn_to_claim_holds_no_pooled_connection(world, receiver):
    if connection.vendor == "sqlite":
        pytest.skip("SQLite has no pool")
    world.hook(receiver)
    workflow.decide(world.reviewer, world.drafted(), revision=1, action="approve")
    runner, held = Runner(job_for), []

    class Turn(nullcontext):
        def __enter__(self):
            held.append(connection.connection is not None)

    runner._claiming[Lane.DELIVERY] = Turn()
    assert runner.drain(Lane.DELIVERY) == 1
    assert held == [False, False]
