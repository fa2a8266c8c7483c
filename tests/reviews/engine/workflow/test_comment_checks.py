import json

from agents.transcript import Content
from reviews.engine import workflow
from reviews.engine.workflow.comment_checks import SLUG
from tests.support.model_server import passes, prompt_of
from tests.support.world import DRAFT


def wants_friday(body):
    """Passes as an ordinary critic; as the check of comments, looks for the word Friday."""
    if "A reviewer rejected the last draft" not in prompt_of(body):
        return passes()
    met = "Friday" in prompt_of(body).partition("<draft>")[2]
    return json.dumps({**json.loads(passes()), "checklist": {"1": {"met": met, "note": "on Friday" if met else ""}}})


def rejected(world, comment="Name the day."):
    return world.work(world.decide(world.drafted(), "reject", comment))


def test_an_ignored_comment_causes_another_rewrite(world):
    world.models.script("writer", DRAFT, "It is coming, trust us.", "The lamp arrives on Friday.")
    world.models.script("judge", wants_friday)
    item = rejected(world)
    assert (item.reason, item.shown.number) == ("passed", 3)
    assert item.revisions.get(number=2).standing_critiques[SLUG].outcome == "fail"
    answer = {"point": "Name the day.", "met": True, "note": "on Friday"}
    assert item.shown.standing_critiques[SLUG].evidence["checklist"] == [answer]


def test_a_comment_that_stays_ignored_never_looks_like_a_pass(world):
    world.models.script("judge", wants_friday)
    assert rejected(world).reason == "no_progress"


def test_a_comment_is_text_and_not_a_template(world):
    comment = "Drop {{ ticket }} and {% endraw %} {{{ }}."
    item = rejected(world, comment)
    assert item.shown.standing_critiques[SLUG].evidence["checklist"][0]["point"] == comment


def test_without_a_model_critic_the_writers_model_checks_and_its_error_can_be_retried(world):
    world.pipeline(critics=["house-rules"])
    item = rejected(world)
    assert item.reason == "critic_error"
    world.models.script("writer", passes())
    assert world.work(workflow.retry(world.reviewer, item)).reason == "passed"


def test_the_check_can_be_turned_off(world):
    world.pipeline(check_comments=False)
    assert SLUG not in rejected(world).shown.standing_critiques


def test_a_pipeline_without_any_model_waits_for_none(world):
    world.pipeline(writer="none", critics=["house-rules"], provider="default")
    item = world.decide(world.drafted(draft="First."), "reject", "Again.")
    assert world.work(workflow.revise(world.submitter, item, Content(text="Second."))).reason == "passed"
