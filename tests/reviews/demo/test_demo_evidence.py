"""The samples of the verifying critics and the agent writers, and how their evidence shows."""

import socket

import pytest

from agents import LastingFault
from agents.critics.code.sandbox import self_test
from reviews.demo import service
from reviews.demo.seed import seed
from reviews.engine.workflow import comment_checks
from reviews.models import Event, Item, Pipeline, Step
from tests.support.environment import unavailable
from tests.support.world import World


def sample(number):
    return Item.objects.get(external_id=f"SAMPLE-{number}")


def critiques(item):
    return {slug: critique.value for slug, critique in item.shown.standing_critiques.items()}


def page(world, item):
    return world.browser(world.admin).get(f"/items/{item.public_id}/").text


def test_tools_and_rules_really_run_in_the_quote_sample(db, models):
    seed()
    assert sample(502).reason == "rewrites_used"
    first = sample(502).revisions.get(number=1)
    assert [step["text"] for step in first.trace if step["title"] == "calculator"] == ["387"]
    grounded, *_, arithmetic = critiques(sample(502))["figures"].blocking
    assert ("is not in the inputs" in grounded.problem, "is 402, not" in arithmetic.problem) == (True, True)

    world = World(models)
    Step.objects.all().delete()  # The code sample has a test of its own.
    redrafted = critiques(world.work(world.decide(sample(502), "reject", "Work it out again.")))
    assert [slug for slug, critique in redrafted.items() if critique.outcome != "pass"] == [comment_checks.SLUG]


def test_the_code_sample_waits_for_the_worker_and_catches_the_agents_false_report(db, models):
    try:
        self_test()
    except LastingFault as fault:
        unavailable(str(fault))
    seed()
    assert sample(401).state == "drafting"
    world = World(models)
    world.work()
    assert [(slug, each.outcome) for slug, each in sorted(critiques(sample(401)).items())] == [
        ("release-check", "pass"),
        ("verify-change", "fail"),
    ]
    assert Event.objects.filter(type="item.false_claim", item=sample(401)).exists()
    shown = page(world, sample(401))
    for text in ("2 of 3 passed", "2 false claims", "95%", "but claimed to pass", "Output of the tests", "Lines read"):
        assert text in shown


def test_without_bubblewrap_the_code_sample_reaches_a_person_and_says_what_to_install(db, models, monkeypatch):
    monkeypatch.setenv("PATH", "")
    self_test.cache_clear()
    seed()
    world = World(models)
    world.work()
    assert sample(401).reason == "critic_error"
    assert "Install bubblewrap" in page(world, sample(401))


@pytest.fixture
def agent_url():
    return lambda: Pipeline.objects.get(slug="fixes").version.spec.writer.url


def test_the_sample_service_keeps_its_port_and_moves_when_that_is_taken(db, agent_url):
    seed()
    first = agent_url()
    seed()
    assert agent_url() == first
    server = service._servers.pop(int(service.ADDRESS.search(first)[1]))
    server.shutdown()
    server.server_close()
    with socket.create_server(server.server_address):
        seed()
    assert agent_url() != first
    critic = Pipeline.objects.get(slug="fixes").version.recipe.critics[1]
    assert critic.url == agent_url().replace("/write", "/check")


def test_where_loopback_is_out_of_reach_the_agents_sample_is_left_out(db, settings):
    settings.REDRAFT_OUTBOUND_ALLOW = []
    seed()
    assert set(Pipeline.objects.filter(slug__in=["fixes", "quotes"]).values_list("slug", flat=True)) == {"quotes"}
