"""The writer gets each comment once, with the passage that it is about."""

import pytest
from playwright.sync_api import expect

from reviews.engine import workflow
from reviews.models import Comment, Decision
from tests.browser.reviewing import button, select

SELECT_ALL_CHANGES = "getSelection().selectAllChildren(document.querySelector('.diff'))"


@pytest.fixture
def item(world):
    world.pipeline(undo_seconds=300, rejection_reasons=["Too long", "Wrong tone"])
    return world.drafted(draft="Your lamp ships on Monday.")


def sent_comments(page):
    expect(button(page, "Undo")).to_be_visible()
    return list(Comment.objects.filter(decision=Decision.objects.standing().get()).values_list("quote", "text"))


def test_a_passage_with_an_empty_box_is_asked_about_and_not_dropped(world, visit, item):
    page = visit(world.reviewer)
    select(page, "on Monday")
    page.keyboard.press("c")
    page.locator("#comment").fill("Be warmer.")
    page.keyboard.press("Control+Enter")
    expect(page.get_by_label("Your comment on this passage")).to_be_focused()
    page.keyboard.type("No dates.")
    page.keyboard.press("Control+Enter")
    assert sent_comments(page) == [("on Monday", "No dates."), ("", "Be warmer.")]


def test_the_server_too_refuses_a_passage_with_an_empty_box(world, item):
    form = {"do": "reject", "revision": 1, "comment": "Be warmer."}
    form |= {"passage_quote": "on Monday", "passage_comment": " ", "passage_finding": ""}
    response = world.browser(world.reviewer).post(f"/items/{item.public_id}/act/", form)
    assert (response.status_code, "the passage that you selected" in response.text) == (422, True)


def test_a_saved_reason_is_the_comment_on_a_passage_with_an_empty_box(world, visit, item):
    page = visit(world.reviewer)
    select(page, "on Monday")
    page.keyboard.press("c")
    button(page, "Wrong tone").click()
    assert sent_comments(page) == [("on Monday", "Wrong tone")]


@pytest.mark.parametrize("second", ["Too long", "Wrong tone"])
def test_an_undone_saved_reason_is_not_sent_with_the_next(world, visit, item, second):
    page = visit(world.reviewer)
    page.keyboard.type("rName the courier.")
    button(page, "Too long").click()
    button(page, "Undo").click()
    expect(page.locator("#comment")).to_have_value("Name the courier.")
    button(page, second).click()
    assert sent_comments(page) == [("", "Name the courier."), ("", second)]


def test_a_comment_made_in_changes_quotes_one_draft(world, visit, item):
    workflow.edit(world.colleague, item, revision=1, text="Your lamp leaves on Friday.")
    page = visit(world.reviewer)
    page.keyboard.press("d")
    expect(page.locator(".diff del").first).to_be_visible()
    page.evaluate(SELECT_ALL_CHANGES)
    page.keyboard.type("cWhy?")
    page.keyboard.press("Control+Enter")
    assert sent_comments(page) == [("Your lamp leaves on Friday.", "Why?")]


def test_on_a_phone_the_comment_box_comes_to_the_reader(world, visit):
    world.drafted(draft="\n\n".join(f"Paragraph {number}." for number in range(200)))
    page = visit(world.reviewer, viewport={"width": 390, "height": 760})
    page.get_by_text("Paragraph 50.", exact=True).scroll_into_view_if_needed()
    page.get_by_text("Paragraph 50.", exact=True).select_text()
    page.locator("#quote").click()
    box = page.locator("[name=passage_comment]")
    expect(box).to_be_focused()
    expect(box).to_be_in_viewport(ratio=1)
    expect(page.get_by_text("Paragraph 50.", exact=True).first).to_be_in_viewport()
    assert box.bounding_box()["y"] + box.bounding_box()["height"] < page.locator(".actions").bounding_box()["y"]
