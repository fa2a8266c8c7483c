"""A candidate on past items."""

import re

import pytest

from agents.words import similarity
from reviews.engine.steps import bulk_runs
from reviews.engine.studies import experiments
from reviews.features.experiments.figures import Summary
from reviews.features.maintenance import erasure
from reviews.models import Event, Item, ModelCall
from reviews.models.experiments import Experiment, Pairing, Vote
from tests.support.html_forms import forms_in
from tests.support.model_server import Status, passes, refuses
from tests.support.world import DRAFT

RISKY, APPROVED, NEW = "We guarantee a lamp.", "We will send a lamp by Tuesday.", "We will send a lamp."


@pytest.fixture
def past(world):
    """Twelve items whose first drafts broke the rule, and which a person edited."""
    world.pipeline(max_rewrites=0)
    world.models.script("writer", RISKY).script("candidate", NEW)
    return [world.work(world.decide(world.drafted(f"Ticket {number}"), text=APPROVED)) for number in range(12)]


def plan(world, **changes):
    pipeline = world.team.pipelines.get()
    spec = pipeline.version.spec.model_copy(update={"model": "candidate", **changes})
    return experiments.plan(pipeline, spec, pipeline.version.recipe.critics, name="Try", author=world.admin.user)


def run(world, **changes):
    experiment = plan(world, **changes)
    bulk_runs.start(experiment)
    world.work()
    return Experiment.objects.get(pk=experiment.pk)


def figures(experiment):
    return {figure.label: figure for figure in Summary(experiment).figures}


def editor_values(client, address="/pipelines/support/"):
    return next(form for form in forms_in(client.get(address).text) if "_opened" in form.values).values


def test_a_better_candidate_is_found_and_no_item_is_touched(world, past, receiver, admin):
    world.hook(receiver)
    before = list(Item.objects.values()), Event.objects.count()
    experiment = run(world)
    found = figures(experiment)
    assert (found["First draft passes"].means, found["First draft passes"].verdict) == (["0%", "100%"], "Better")
    distances = found["Distance to the approved text"].difference[:2]
    assert distances == pytest.approx([1 - similarity(text, APPROVED) for text in (RISKY, NEW)])
    assert (list(Item.objects.values()), Event.objects.count(), receiver.requests) == (*before, [])
    assert experiment.estimate["least_calls"] <= experiment.calls <= experiment.estimate["most_calls"]
    assert not any("Tuesday" in prompt or RISKY in prompt for prompt in world.models.prompts("candidate"))
    page = admin.get(f"/experiments/{experiment.public_id}/").text
    assert all(text in page for text in (RISKY, NEW, APPROVED))


def test_dropping_a_critic_does_not_make_a_candidate_pass(world, past):
    world.models.script("candidate", "I guarantee it.")
    pipeline = world.team.pipelines.get()
    spec = pipeline.version.spec.model_copy(update={"model": "candidate", "critics": ()})
    experiment = experiments.plan(pipeline, spec, [], name="No critics", author=world.admin.user)
    bulk_runs.start(experiment)
    world.work()
    assert figures(experiment)["First draft passes"].means == ["0%", "0%"]


@pytest.mark.parametrize(("model", "reply"), [("candidate", refuses()), ("judge", "Not JSON")])
def test_an_error_is_no_pass(world, past, model, reply):
    world.models.script(model, reply)
    assert figures(run(world))["First draft passes"].means == ["0%", "0%"]


def test_past_comments_are_judged_but_never_shown_to_the_candidate(world):
    world.pipeline(check_comments=False)
    item = world.work(world.decide(world.drafted(), "reject", "Name the {{ day }}."))
    world.work(world.decide(item))
    answered = passes().replace("{", '{"checklist": [{"point": 1, "met": true, "note": "Tuesday"}], ', 1)
    world.models.script("candidate", APPROVED).script("judge", type(passes())(answered))
    experiment = run(world)
    assert Summary(experiment).comments == {"met": 1, "total": 1, "span": ""}
    assert figures(experiment)["First draft passes"].verdict == "Too few to tell"
    assert "Name the" not in world.models.prompts("candidate")[0]


def test_it_waits_for_a_paused_provider_and_erasure_reaches_it(world, past):
    world.models.script("candidate", Status(401))
    experiment = run(world)
    assert (experiment.state, experiment.pairings.filter(done=True).count()) == ("running", 0)
    erasure.erase(past[0])
    assert Pairing.objects.count() == 11
    assert not ModelCall.objects.filter(item=None).exclude(messages=[]).exists()


def test_a_saved_set_stays_the_same_and_items_that_lack_an_input_are_left_out(world, past, admin):
    first = run(world)
    admin.post(f"/experiments/{first.public_id}/", {"do": "name", "set_name": "Hard ones"})
    world.work(world.decide(world.drafted(inputs={"ticket": "Later", "order": "7"}), text=APPROVED))
    second = plan(world)
    admin.post(f"/experiments/{second.public_id}/", {"do": "choose", "size": 1, "saved": first.public_id})
    assert {pairing.item for pairing in second.pairings.all()} == set(past)
    assert [pairing.item.title for pairing in plan(world, task="{{ ticket }} {{ order }}").pairings.all()] == ["Later"]


def test_votes_are_blind_and_count_once(world, past):
    experiment = run(world)
    client, address, sides = world.browser(world.reviewer), f"/experiments/{experiment.public_id}/vote/", set()
    for _ in past:
        page = client.get(address).text
        choice = "left" if page.index(NEW) < page.index(RISKY) else "right"
        sides.add(choice)
        vote = {"item": re.search(r'name="item" value="(\w+)"', page)[1], "choice": choice}
        client.post(address, vote)
        client.post(address, vote | {"choice": "neither"})
    assert (sides, [vote.score for vote in Vote.objects.all()]) == ({"left", "right"}, [1] * 12)
    assert figures(experiment)["Preferred in blind votes"].means == ["0%", "100%"]


def test_a_vote_shows_an_input_that_is_named_items(world):
    world.models.script("candidate", NEW)
    world.work(world.decide(world.drafted(inputs={"ticket": "Late?", "items": "Two lamps"})))
    assert "Two lamps" in world.browser(world.reviewer).get(f"/experiments/{run(world).public_id}/vote/").text


def test_the_unsaved_form_is_the_candidate_and_is_not_saved_over_a_newer_version(world, admin):
    address = admin.post("/pipelines/support/", editor_values(admin) | {"system": "Be brief.", "_experiment": 1}).url
    assert world.team.pipelines.get().version.number == 1
    world.pipeline(review_guide="Mind the dates.")
    assert "newer version" in admin.post(address, {"do": "save"}, follow=True).text
    values = editor_values(admin, f"/pipelines/support/?experiment={address.split('/')[2]}")
    merged = next(form for form in forms_in(admin.post("/pipelines/support/", values).text) if "_opened" in form.values)
    admin.post("/pipelines/support/", merged.values)
    spec = world.team.pipelines.get().version.spec
    assert (spec.system, spec.review_guide) == ("Be brief.", "Mind the dates.")


def test_try_it_shows_each_round_and_the_exact_prompt_and_saves_nothing(world, admin):
    world.models.script("writer", RISKY, DRAFT)
    values = editor_values(admin) | {"task": "Answer {{ question }}"}
    assert "Type the input “question”" in admin.post("/pipelines/-/try/", values).text
    assert 'name="try_input-question"' in admin.post("/pipelines/-/preview/", values).text
    admin.post("/pipelines/-/try/", values | {"try_input-question": "<b>Why?</b>"})
    world.work()
    page = admin.get(f"/trials/{world.team.trials.get().public_id}/").text
    assert all(text in page for text in (RISKY, DRAFT, "House rules: fail", "Answer &lt;b&gt;Why?", "3 calls"))
    assert (Item.objects.count(), world.team.pipelines.get().version.number) == (0, 1)
