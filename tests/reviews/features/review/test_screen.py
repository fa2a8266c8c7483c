import pytest
from django.utils import timezone

from reviews.engine import workflow
from reviews.engine.workflow.comment_checks import SLUG
from reviews.features.people import memberships
from reviews.models import Critique, Decision, Item, Revision, Role
from reviews.models.review import UnsentEdit
from tests.support import showcase
from tests.support.model_server import fails, too_long
from tests.support.world import DRAFT

PARTS = ["", "changes/", "history/", "prompt/?draft=1", "assignees/"]
POSTS = ["act/", "autosave/", "pulse/", "leave/"]


def send(world, item, do, by=None, **fields):
    form = {"do": do, "revision": item.shown.number if item.shown else 0, **fields}
    return world.browser(by or world.reviewer).post(f"/items/{item.public_id}/act/", form)


def page_of(world, item, by=None, part=""):
    response = world.browser(by or world.reviewer).get(f"/items/{item.public_id}/{part}")
    assert response.status_code == 200
    return response.text


def test_outsiders_find_nothing_and_visitors_are_asked_to_sign_in(world, client):
    item, outsider = world.drafted(), world.browser(world.outsider)
    for method, parts in (("get", PARTS), ("post", POSTS)):
        for part in parts:
            assert getattr(outsider, method)(f"/items/{item.public_id}/{part}").status_code == 404
            assert getattr(client, method)(f"/items/{item.public_id}/{part}").url.startswith("/accounts/login/")


def test_a_link_into_another_of_ones_teams_switches_team(world):
    item = world.drafted()
    memberships.add_member(world.team, world.outsider.user.email, Role.REVIEWER)
    assert DRAFT in page_of(world, item, world.outsider)


def test_those_who_do_not_review_can_read_but_neither_claim_nor_act(world):
    showcase.set_up(world)
    item = showcase.redrafted(world)
    finding = f"policy:{item.shown.standing_critiques['policy'].value.findings[0].id}"
    for member in (world.viewer, world.submitter):
        assert 'value="approve"' not in page_of(world, item, member)
        for do in ("approve", "approve_own", "decline", "save", "restore:1", "skip", "assign", f"dismiss:{finding}"):
            assert send(world, item, do, member, text="Mine").status_code == 403
    item.refresh_from_db()
    assert (item.state, item.claimed_by, item.shown.number) == ("in_review", None, 2)


@pytest.mark.parametrize("draft", ["\nOne\nTwo\n", "One\r\nTwo\r\n", "One\rTwo", "  One  "])
def test_an_untouched_editor_is_no_edit_whatever_the_line_ends(world, draft):
    item = world.drafted(draft=draft)
    send(world, item, "approve", text=draft.replace("\r\n", "\n").replace("\r", "\n").replace("\n", "\r\n"))
    assert Decision.objects.get().result.text == draft
    assert item.revisions.count() == 1


@pytest.mark.parametrize(
    ("do", "fields", "status"),
    [
        ("approve", {"revision": "x"}, 422),
        ("approve", {"revision": "9" * 30}, 422),
        ("approve", {"revision": 7}, 409),
        ("approve", {"text": " "}, 422),
        ("approve", {"text": "a\0b"}, 422),
        ("reject", {"comment": " "}, 422),
        ("reject:4", {}, 422),
        ("restore:9", {}, 422),
        ("restore:x", {}, 422),
        ("assign", {"assignee": "nobody\0"}, 422),
        ("dismiss:tone:none", {}, 409),
        ("undo:none", {}, 404),
        ("keep", {}, 422),
    ],
)
def test_a_bad_press_is_explained_and_changes_nothing(world, do, fields, status):
    response = send(world, world.drafted(), do, **fields)
    assert (response.status_code, "That was not done." in response.text) == (status, True)
    assert (Decision.objects.count(), Revision.objects.count(), Item.objects.get().state) == (0, 1, "in_review")


def test_an_autosave_overtaken_by_the_decision_is_dropped(world):
    item, opened = world.drafted(), timezone.now().isoformat()
    send(world, item, "reject", comment="Shorter.", opened=opened)
    late = {"revision": 1, "comment": "Short", "opened": opened}
    assert not world.browser(world.reviewer).post(f"/items/{item.public_id}/autosave/", late).json()["saved"]
    assert not UnsentEdit.objects.exists()
    assert Decision.objects.get().review_seconds >= 0


def test_an_undo_that_comes_too_late_says_so(world):
    item = world.drafted()
    send(world, item, "approve")
    item = world.work(item, hurry=True)
    assert "Too late" in send(world, item, f"undo:{Decision.objects.get().public_id}").text
    assert Item.objects.get().state == "approved"


@pytest.mark.parametrize(
    ("reply", "verdict", "label"),
    [
        (too_long(), "1 check could not run", "Could not run"),
        (fails("Too curt."), "Out of rewrites: 1 check still fails", "Fails"),
    ],
)
def test_a_draft_that_did_not_pass_never_looks_as_if_it_had(world, reply, verdict, label):
    world.pipeline(max_rewrites=0)
    world.models.script("judge", reply)
    page = page_of(world, world.drafted())
    assert f'class="tag fail">{verdict}<' in page
    assert page.index(f"{label}<") < page.index("Passes<")
    assert "Approve anyway" in page


def test_a_saved_edit_shows_which_critics_have_not_seen_it(world):
    item = world.drafted()
    send(world, item, "save", text="My own words.")
    page = page_of(world, item)
    assert "Changed by a reviewer: 1 check not run" in page
    assert "Run checks again" in page


def test_changes_start_from_the_draft_that_this_person_last_saw(world):
    item = world.drafted()
    page_of(world, item)
    for number, text in enumerate(["Second text.", "Third text."], 1):
        workflow.edit(world.colleague, item, revision=number, text=text)
    for _ in ("first look", "reload"):
        assert "changes/?old=1&amp;new=3" in page_of(world, item)
    assert "since you looked" not in page_of(world, item, world.admin)


def test_a_sample_draft_is_labelled_on_the_screen_and_in_the_history(world):
    item = world.drafted()
    assert "scripted sample model" not in page_of(world, item)
    Revision.objects.update(provider="sample")
    for part in ("", "history/"):
        assert "OPENAI_BASE_URL" in page_of(world, item, part=part)


def test_files_steps_and_evidence_are_shown_as_text(world):
    item = world.drafted(draft="See the file.", files={"<a>.py": "print('<b>')"}, report={"tests": "<c>"})
    Revision.objects.update(trace=[{"kind": "tool", "title": "<d>", "text": "<e>"}])
    passages = [{"title": "<f>", "text": "<g>"}]
    Critique.objects.update(evidence={"passages": passages, "checklist": [{"point": "<h>", "met": True}]})
    page = page_of(world, item)
    assert [letter for letter in "abcdefgh" if f"&lt;{letter}&gt;" not in page] == []


def test_comments_are_marked_done_or_not_only_when_they_were_checked(world):
    showcase.set_up(world)
    item = showcase.redrafted(world)
    Critique.objects.filter(critic=SLUG).delete()
    assert page_of(world, item).count("Not checked<") == 2
    first, second = (comment.text for comment in Decision.objects.get().comments.all())
    checklist = [{"point": first, "met": True}, {"point": second, "met": False}]
    item.shown.critiques.create(critic=SLUG, outcome="fail", evidence={"checklist": checklist})
    card = page_of(world, item).partition("Your comments on draft 1")[2]
    assert card.index(first) < card.index("Done<") < card.index(second) < card.index("Not done<")


def test_a_submitter_sends_the_next_draft_where_there_is_no_writer(world):
    world.pipeline(writer=None)
    item = world.decide(world.drafted(draft="First try."), "reject", "Say more.")
    assert "Say more." in page_of(world, item, world.submitter)
    send(world, item, "revise", world.submitter, text="Second try.")
    assert world.work(item).shown.text == "Second try."


def test_a_critic_at_work_is_not_called_not_run(world):
    item = world.submit(draft="Hello, your lamp ships today.")
    page = world.browser(world.reviewer).get(f"/items/{item.public_id}/").text
    assert "Checking…" in page
    assert "Not run" not in page


@pytest.mark.parametrize(
    "names", [("passage_comment", "passage_quote", "passage_finding"), ("note_text", "note_quote", "note_finding")]
)
def test_a_passage_comment_is_kept_also_as_a_browser_stored_it_before_an_upgrade(world, names):
    item = world.drafted()
    form = {"revision": 1, "comment": "", **dict(zip(names, ["Which lamp?", "your lamp", ""], strict=True))}
    world.browser(world.reviewer).post(f"/items/{item.public_id}/autosave/", form)
    assert UnsentEdit.objects.get().passage_comments == [{"text": "Which lamp?", "quote": "your lamp", "finding": ""}]
    assert "Which lamp?</textarea>" in page_of(world, item)
