from datetime import timedelta

import pytest
from django.utils import timezone

from reviews.engine.providers import throttle
from reviews.models import State, Step, Ticket
from tests.support.model_server import Status, passes


@pytest.fixture
def limit(world):
    def set_limits(**limits):
        return world.apply(providers=[{"slug": "local", "base_url": world.models.url, **limits}])[0][1].entry

    return set_limits


def test_waiting_for_a_place_costs_no_attempt_and_holds_up_no_other_provider(world, limit, settings):
    provider = limit(max_concurrency=1)
    world.pipeline("other", provider="sample")
    with throttle.turn(provider, patient=False):
        item = world.submit()
        for _ in range(settings.REDRAFT_MODEL_ATTEMPTS + 1):
            item = world.work(item, hurry=True)
        assert "limited to 1 call at once" in item.detail
        assert (Step.objects.get().failures, world.models.requests, item.calls) == (0, [], 0)
        assert world.drafted(pipeline="other").state == State.IN_REVIEW
    assert world.work(item).state == State.IN_REVIEW


def test_a_dead_workers_place_lapses(world, limit):
    Ticket.objects.create(provider=limit(max_concurrency=1), expires_at=timezone.now() + timedelta(seconds=60))
    item = world.drafted()
    assert item.state == State.DRAFTING
    Ticket.objects.update(expires_at=timezone.now())
    assert world.work(item, hurry=True).state == State.IN_REVIEW


def test_a_failed_call_gives_its_place_back(world, limit):
    limit(max_concurrency=1)
    world.models.script("writer", Status(500))
    world.drafted()
    assert (len(world.models.requests), Ticket.objects.count()) == (1, 0)


def test_the_next_call_is_put_off_until_the_rate_allows_it_or_the_limit_is_lifted(world, limit):
    limit(requests_per_minute=1)
    began = timezone.now()
    item = world.work(world.drafted(), hurry=True)
    assert (item.state, len(world.models.requests)) == (State.CHECKING, 1)
    assert Step.objects.get().run_at >= began + timedelta(minutes=1)
    limit()
    assert world.work(item).state == State.IN_REVIEW


def test_a_critics_second_call_waits_in_place_so_that_the_first_is_not_repeated(world, limit):
    limit(requests_per_minute=100, max_concurrency=1)
    world.models.script("judge", "Unreadable", passes())
    item = world.drafted(draft="My own draft.")
    assert (item.reason, item.calls) == ("passed", 2)
