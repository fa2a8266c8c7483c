"""Rewrites, fixes and changes, as the server sees them. Their keys and looks are tested in Chromium."""

import re
from html import unescape

import pytest

from reviews.core.text import places
from reviews.engine.steps import queue
from reviews.engine.steps.job import Lane
from reviews.models import Comment, ModelCall
from reviews.models.review import Rewrite, UnsentEdit
from tests.support.model_server import Status, fails

TEXT = "Hello. It ships on Friday. It is blue. It ships on Friday."


@pytest.fixture
def client(world):
    return world.browser(world.reviewer)


def press(client, item, do, **form):
    edit = UnsentEdit.objects.filter(item=item).first()
    number = item.shown.number
    form = {"revision": number, "draft": number, "text": edit.text if edit else item.shown.text, "opened": "x", **form}
    return unescape(client.post(f"/items/{item.public_id}/act/", {"do": do, **form}, HTTP_HX_REQUEST="true").text)


def rewrite(client, item, **form):
    return press(client, item, "rewrite:0", rewrite_quote="Friday", rewrite_place="1/2", **form)


def written(client, item):
    return client.post(f"/items/{item.public_id}/writing/").json()["rewrite"]


def changes(client, item):
    return client.get(f"/items/{item.public_id}/changes/", HTTP_HX_REQUEST="true").text


def notes(page):
    found = re.findall(r'<span class="why" data-aside>(.*?)(?:<button|\n</span>)', page, re.DOTALL)
    return [" ".join(re.sub(r"<.*?>", "", note).split()) for note in found]


@pytest.mark.parametrize(
    ("selected", "place", "text", "found"),
    [
        ("very big.", "0/1", "A **very** big. B", "very** big"),
        ("It ships.", "1/2", "It ships. It ships.", "It ships."),
        ("one\ntwo", "", "1. one\r\n2. two", "one\r\n2. two"),
        ("🎉", "0/1", "Hi 🎉", "🎉"),
        ("It ships.", "", "It ships. It ships.", None),
        ("It ships.", "1/3", "It ships. It ships.", None),
        ("It ships.", "none", "It ships.", None),
    ],
)
def test_a_selection_is_found_in_the_source_or_not_at_all(selected, place, text, found):
    span = places.find(selected, place, text)
    assert (span and span.of(text)) == found
    if span:
        assert places.describe(span, text)[0]["place"] == (place or "0/1")


def test_a_rewrite_goes_ahead_of_drafting_is_logged_and_changes_only_the_edit(world, client):
    item = world.drafted(draft=TEXT)
    world.submit()
    world.models.script("writer", "Soon.")
    rewrite(client, item)
    assert next(queue.first_of_each_group(Lane.MODEL)).kind == "rewrite"
    before = item.usage.calls
    item = world.work(item)
    accept = f"accept_rewrite:{written(client, item)['id']}"
    assert "has changed since you asked" in press(client, item, accept, text="Hello. It ships on Friday.")
    press(client, item, accept, text=TEXT)
    assert UnsentEdit.objects.get().text == "Hello. It ships on Friday. It is blue. Soon."
    assert (item.state, item.shown.text, item.rejections, item.usage.calls) == ("in_review", TEXT, 0, before + 1)
    assert (ModelCall.objects.filter(purpose="rewrite").count(), Rewrite.objects.count()) == (1, 0)


@pytest.mark.parametrize(
    ("limit", "words"),
    [({"token_budget": 10}, "spent its budget"), ({"daily_budget": "0.0001"}, "daily budget")],
)
def test_a_rewrite_keeps_to_the_budgets(world, client, limit, words):
    world.pipeline(**limit)
    item = world.drafted(draft=TEXT)
    assert words in rewrite(client, item)
    assert not Rewrite.objects.exists()


@pytest.mark.parametrize(
    ("reply", "words"),
    [(Status(503), "server error"), ("It ships on Friday.", "unchanged"), ("It is blue.", "no new words")],
)
def test_a_rewrite_that_fails_says_why_and_cannot_be_accepted(world, client, reply, words):
    item = world.drafted(draft=TEXT)
    world.models.script("writer", reply)
    rewrite(client, item)
    item = world.work(item)
    result = written(client, item)
    assert (result["state"], words in result["error"], item.state) == ("failed", True, "in_review")
    assert "no new words to accept" in press(client, item, f"accept_rewrite:{result['id']}")


def test_a_rewrite_is_its_askers_alone(world, client):
    item = world.drafted(draft=TEXT)
    assert "That was not done" in rewrite(world.browser(world.submitter), item)
    rewrite(client, item)
    assert written(world.browser(world.colleague), item) is None


def test_rules_offer_fixes_where_they_can(world, client):
    rules = [{"forbid": "utilise", "replace_with": "use"}, {"arithmetic": True}]
    world.apply(critics=[{"slug": "house-rules", "kind": "rules", "rules": rules}])
    world.pipeline(max_rewrites=0)
    item = world.drafted(draft="Utilise it, and utilise this: 2 + 2 = 5.")
    page = client.get(f"/items/{item.public_id}/").text
    while key := re.search(r'value="(fix:[^"]+)" data-key="f"', page):
        page = press(client, item, key[1])
    assert UnsentEdit.objects.get().text == "Use it, and use this: 2 + 2 = 4."


def test_a_models_fix_is_not_offered_for_a_quote_that_is_there_twice(world, client):
    world.pipeline(max_rewrites=0)
    world.models.script("judge", fails("No date.", quote="on Friday", replacement="soon"))
    assert 'value="fix:' not in client.get(f"/items/{world.drafted(draft=TEXT).public_id}/").text


def test_each_change_stands_beside_what_asked_for_it(world, client):
    item = world.drafted(draft="Hello. It is blue. We pay. Goodbye.")
    world.models.script("writer", "Hi. It is red. We pay you double. Goodbye.")
    comments = [Comment(text="Red.", quote="blue", start=13)]
    item = world.work(
        world.decide(item, "reject", comments=comments, text="Hello. It is blue. We pay half. Goodbye.", whole=True)
    )
    assert notes(changes(client, item)) == [
        "Not asked for",
        "Comment Red.",
        "Not asked for Changes words that a person typed",
    ]


def test_a_change_is_taken_back_only_from_the_text_that_was_compared(world, client):
    item = world.drafted(draft="One.\r\nTwo. Three.")
    world.models.script("writer", "Uno.\r\nTwo. Tres.")
    item = world.work(world.decide(item, "reject", "Spanish."))
    first, second = re.findall(r'value="(take_back:[^"]+)"', changes(client, item))
    press(client, item, second)
    assert UnsentEdit.objects.get().text == "Uno.\nTwo. Three."
    assert "has changed since" in press(client, item, first)
    assert notes(changes(client, item)) == ["No comment points here"]


@pytest.mark.parametrize(("quote", "words"), [("can", "will"), ("Its", "It's"), ("Its done", "Its done now")])
def test_a_fix_that_is_made_is_not_offered_for_other_words(world, client, quote, words):
    world.pipeline(max_rewrites=0)
    world.models.script("judge", fails("Wrong.", quote=quote, replacement=words))
    item = world.drafted(draft="Its done. We can cancel its order.")
    key = re.search(r'value="(fix:[^"]+)"', client.get(f"/items/{item.public_id}/").text)[1]
    assert "Wrong." not in press(client, item, key)
    assert UnsentEdit.objects.get().text == item.shown.text.replace(quote, words, 1)


def test_an_adopted_finding_keeps_its_place(world, client):
    world.pipeline(max_rewrites=0)
    world.models.script("judge", fails("Wrong.", quote="can"))
    item = world.drafted(draft="You may cancel. We can pay.")
    key = re.search(r'value="(adopt:[^"]+)"', client.get(f"/items/{item.public_id}/").text)[1]
    assert "Only this passage" in press(client, item, key)


def test_where_no_model_writes_a_critics_model_rewrites(world, client):
    world.pipeline(writer="none")
    item = world.drafted(draft=TEXT)
    world.models.script("judge", "Soon.")
    rewrite(client, item)
    assert written(client, world.work(item))["text"] == "Soon."
