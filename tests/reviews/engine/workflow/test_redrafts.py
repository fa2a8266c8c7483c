"""Scoped redrafts through the API, and redrafts that begin in the undo window."""

import pytest

from reviews.engine import workflow
from reviews.engine.workflow import comment_checks
from reviews.models import Comment, Step
from tests.support.model_server import Status, prompt_of

TEXT = "👋 Hello. It ships on Friday. It is blue. It ships on Friday."
SECOND = TEXT.rindex("Friday")


@pytest.fixture
def item(world):
    return world.drafted(draft=TEXT)


def reject(world, item, **body):
    body = {"revision": item.shown.number, "action": "reject", **body}
    return world.api(world.reviewer).post(f"/items/{item.public_id}/decisions", body)


def reject_in_browser(world, item):
    comments = [Comment(text="Red.", quote="blue", start=TEXT.index("blue"))]
    return world.decide(item, "reject", comments=comments, undoable=True)


def answers(item):
    checklist = item.shown.standing_critiques[comment_checks.SLUG].evidence["checklist"]
    return {each["point"]: each["met"] for each in checklist}


def test_comments_with_quotes_change_only_their_passages(world, item):
    world.models.script("writer", "It ships soon.")
    answer = reject(world, item, comments=[{"text": "No date.", "quote": "Friday", "start": SECOND}]).json()
    assert answer["decisions"][0]["scope"] == "passages"
    assert answer["decisions"][0]["comments"] == [{"text": "No date.", "quote": "Friday", "start": SECOND}]
    item = world.work(item)
    assert (item.shown.text, item.reason) == ("👋 Hello. It ships on Friday. It is blue. It ships soon.", "passed")
    assert item.shown.text in world.models.prompts("judge")[-1]


@pytest.mark.parametrize("more", [{"scope": "all"}, {"comment": "Warmer."}])
def test_a_general_comment_or_the_reviewers_choice_asks_for_all(world, item, more):
    world.models.script("writer", "All new.")
    reject(world, item, comments=[{"text": "Red.", "quote": "blue"}], **more)
    assert world.work(item).shown.text == "All new."


def test_a_quote_is_found_in_the_edit_that_comes_with_it(world, item):
    world.models.script("writer", "It is red.")
    reject(world, item, text="Mine. It is green.", comments=[{"text": "Red.", "quote": "green"}])
    assert world.work(item).shown.text == "Mine. It is red."


@pytest.mark.parametrize(
    ("comment", "words"),
    [
        ({"quote": "green"}, "not in the draft"),
        ({"quote": "Friday"}, "more than once"),
        ({"quote": "Friday", "start": SECOND + 1}, "code points"),
        ({"start": 3}, "needs a `quote`"),
    ],
)
def test_a_quote_with_no_certain_place_is_refused(world, item, comment, words):
    answer = reject(world, item, comments=[{"text": "No.", **comment}])
    assert (answer.status_code, words in answer.text, item.decisions.count()) == (422, True, 0)


def test_a_passage_that_comes_back_unchanged_is_not_done_and_no_model_judges_that(world, item):
    world.models.script("writer", "It is blue.")
    reject(world, item, comments=[{"text": "Red.", "quote": "blue"}])
    item = world.work(item)
    assert (item.shown.text, item.reason, answers(item)) == (TEXT, "no_progress", {"On “blue”: Red.": False})
    assert not any("A reviewer rejected" in prompt for prompt in world.models.prompts("judge"))


def test_only_the_passage_whose_comment_is_unmet_is_asked_for_again(world, item):
    replies = {"It is blue.": iter(["It is blue.", "It is red."]), "👋 Hello.": iter(["Hi."])}
    world.models.script("writer", lambda body: next(replies[prompt_of(body).split("<passage>\n")[-1].split("\n")[0]]))
    reject(world, item, comments=[{"text": "Red.", "quote": "blue"}, {"text": "Plainer.", "quote": "Hello"}])
    item = world.work(item)
    assert (item.shown.text, item.reason) == ("Hi. It ships on Friday. It is red. It ships on Friday.", "passed")


def test_a_redraft_is_written_in_the_undo_window_and_stored_only_after_it(world, item):
    world.models.script("writer", "It is red.")
    item = world.work(reject_in_browser(world, item))
    assert (item.state, item.revisions.count(), len(world.models.requests_to("writer"))) == ("in_review", 1, 1)
    Step.objects.filter(kind="settle").update(run_at=item.created_at)
    item = world.work(item)
    assert (item.shown.text, len(world.models.requests_to("writer"))) == (TEXT.replace("blue", "red"), 1)
    assert (item.shown.model, item.shown.scope) == ("writer", [[29, 39, ""]])


@pytest.mark.parametrize("how", ["undo", "deactivation"])
def test_an_early_redraft_is_thrown_away_with_its_rejection(world, item, how):
    item = world.work(reject_in_browser(world, item))
    if how == "undo":
        workflow.undo(world.reviewer, item.pending)
    else:
        type(world.reviewer).objects.filter(pk=world.reviewer.pk).update(role="viewer")
    item = world.work(item, hurry=True)
    assert (item.state, item.shown.text, item.revisions.count(), item.steps.count()) == ("in_review", TEXT, 1, 0)


def test_a_fault_in_the_undo_window_changes_nothing_until_it_ends(world, item):
    world.models.script("writer", Status(413), "It is red.")
    item = world.work(reject_in_browser(world, item))
    assert (item.state, item.detail, bool(item.pending)) == ("in_review", "", True)
    assert "It is red." in world.work(world.work(item, hurry=True), hurry=True).shown.text


def test_a_writer_that_can_act_waits_for_the_undo_window(world):
    world.pipeline(writer="tools")
    world.work(reject_in_browser(world, world.drafted(draft=TEXT)))
    assert not world.models.requests_to("writer")


def test_critics_are_told_which_language_to_write_in(world):
    world.drafted()
    world.pipeline(findings_language="German")
    world.drafted()
    unnamed, named = world.models.prompts("judge")
    assert "in the language of the instructions" in unnamed
    assert "own words in German" in named
