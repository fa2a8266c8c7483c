"""A candidate on a share of new items."""

import random

import pytest

from reviews.core.errors import Conflict
from reviews.engine import workflow
from reviews.engine.config import lifecycle, live_trials
from reviews.engine.workflow import submitting
from reviews.features.experiments.figures import arms_of, trial_figures
from reviews.models import Item
from reviews.models.experiments import LiveTrial
from reviews.models.insights import Candidate
from tests.support.model_server import refuses

NEW = "We will send a lamp."


@pytest.fixture(autouse=True)
def seeded(monkeypatch):
    monkeypatch.setattr(submitting, "chance", random.Random(1))


def start(world, percent=50, **changes):
    world.models.script("zebra-model", NEW)
    pipeline = world.team.pipelines.get()
    spec = pipeline.version.spec.model_copy(update={"model": "zebra-model", **changes})
    critics = list(pipeline.version.critic_versions.values())
    return live_trials.start(pipeline, spec, critics, percent=percent, actor=world.admin.user)


def on(trial, world):
    """A drafted item of the candidate's."""
    return next(item for item in iter(world.drafted, None) if item.version == trial.candidate)


def test_a_share_goes_to_each_side_and_the_rest_is_left_alone(world):
    trial = start(world, 20)
    workflow.submit_all(None, world.team.pipelines.get(), [workflow.Submission(inputs={"ticket": "Hi"})] * 1000)
    old, new = arms_of(trial)
    assert (old.items, new.items) == (pytest.approx(200, abs=40), pytest.approx(200, abs=40))
    assert Item.objects.filter(version=trial.candidate).count() == new.items
    assert not Item.objects.outdated().exists()


def test_a_better_candidate_is_found_and_promoted(world, admin):
    trial = start(world)
    for _ in range(50):
        item = world.drafted()
        world.decide(item, text=NEW)
    approval = trial_figures(*arms_of(trial))[0]
    assert (approval.means, approval.verdict) == (["0%", "100%"], "Better")
    assert "Better" in admin.get(f"/live-trials/{trial.public_id}/").text
    admin.post(f"/live-trials/{trial.public_id}/", {"do": "promote"})
    assert (world.drafted().version, LiveTrial.objects.get().state) == (trial.candidate, "promoted")


def test_its_drafts_are_unmarked_and_neither_side_can_be_approved_automatically(world):
    client = world.browser(world.reviewer)
    client.get("/review/")
    item = on(start(world), world)
    page = client.get(f"/review/{item.public_id}/").text
    assert NEW in page
    assert not any(word in page.lower() for word in ("zebra", "candidate", "trial", "version 2"))
    world.drafted(), world.drafted()
    assert not Candidate.objects.exists()


def test_failing_and_redoing_count_against_a_side(world):
    trial = start(world)
    world.work(world.decide(world.work(workflow.redo(world.reviewer, on(trial, world)))))
    world.models.script("zebra-model", refuses())
    failed = on(trial, world)
    live_trials.stop(trial, actor=world.admin.user)
    world.work(world.decide(world.work(workflow.redo(world.reviewer, failed))))
    assert arms_of(trial)[1].approved == [False, False]


def test_stopping_leaves_its_items_to_be_redone_and_out_of_the_history(world, admin):
    trial = start(world)
    item = on(trial, world)
    live_trials.stop(trial, actor=world.admin.user)
    assert list(Item.objects.outdated()) == [item]
    assert {world.submit().version.number for _ in range(10)} == {1}
    assert world.pipeline(system="Be brief.").version.number == 3
    assert "zebra" not in admin.get("/pipelines/support/history/").text
    with pytest.raises(Conflict, match="has ended"):
        live_trials.promote(trial, actor=world.admin.user)


def test_a_new_version_ends_it_and_an_unfair_one_does_not_start(world):
    with pytest.raises(Conflict, match="who approves"):
        start(world, approvals=2)
    start(world)
    with pytest.raises(Conflict, match="already"):
        start(world)
    world.apply(critics=[{"slug": "tone", "kind": "llm", "model": "judge", "prompt": "Is it kind?"}])
    assert LiveTrial.objects.get().state == "overtaken"


def test_the_candidates_provider_cannot_be_deleted(world):
    world.apply(providers=[{"slug": "second", "base_url": world.models.url}])
    start(world, provider="second")
    with pytest.raises(Conflict, match="live trial"):
        lifecycle.delete_provider(world.team.providers.get(slug="second"), actor=world.admin.user)
