"""Scoped redrafts, rewrites, fixes and changes, with a worker running."""

import pytest
from playwright.sync_api import expect

from reviews.engine import workflow
from reviews.models import Item
from tests.browser.checks import assert_accessible, assert_fits_width
from tests.browser.reviewing import button, select, shows
from tests.support.model_server import Disconnect, Hang, Streamed, fails, passes

TEXT = "Hello 👋\n\n1. It ships **on Friday**.\n2. It is blue.\n\nIt ships on Friday. Best regards"
FILLER = "\n\n".join(f"Paragraph {number} says nothing new, and says it at some length." for number in range(60))


@pytest.fixture
def item(world):
    world.pipeline(format="markdown", undo_seconds=0, rewrite_instructions=["More formal"])
    return world.drafted(draft=TEXT)


def comment_on(page, words, comment, nth=0):
    select(page, words, nth)
    page.keyboard.press("c")
    page.keyboard.type(comment)


def ask_for_shorter(page):
    select(page, "Friday", 1)
    page.keyboard.press("w")
    page.keyboard.press("1")


def approve_by_key(page, item):
    expect(page.locator("#approve")).not_to_have_attribute("aria-disabled", "true")
    page.keyboard.press("a")
    expect(page.locator("#said")).to_contain_text("approved")
    return Item.objects.get(pk=item.pk).shown.text


def test_a_reviewer_rejects_one_sentence_stays_and_watches_it_change(world, visit, item, worker):
    writing, checking = Hang(), Hang(passes())
    world.models.script("writer", Streamed("It ships", writing, " soon.")).script("judge", checking)
    page = visit(world.reviewer)
    comment_on(page, "Friday", "No date.", nth=1)
    expect(page.locator("#scope .when-scoped")).to_contain_text("Only this passage will be redrafted")
    assert_accessible(page)
    page.keyboard.press("Control+Shift+Enter")

    expect(page.locator("article > p").last).to_have_text("It ships on Friday.It ships Best regards")
    expect(page.locator("#activity")).to_have_text("The model is rewriting one passage.")
    expect(page.locator("#approve")).to_have_count(0)
    writing.release()
    expect(page.locator("#activity")).to_have_text("Checking: Follows the comments, Tone.")
    expect(page.locator("#elapsed")).to_contain_text(" s")
    checking.release()
    expect(page.locator("#kept")).to_have_text("Only one passage changed. Everything else is identical to draft 1.")
    assert approve_by_key(page, item) == TEXT.replace("on Friday. Best", "soon. Best")


def test_the_composer_says_when_the_redraft_will_be_whole_and_the_reviewer_may_choose_that(world, visit, item, worker):
    world.models.script("writer", "All new.")
    page = visit(world.reviewer)
    comment_on(page, "blue", "Red.")
    page.locator("#comment").fill("Warmer.")
    expect(page.locator("#scope")).to_contain_text("since a comment is about all of it")
    page.locator("#comment").fill("")
    page.get_by_label("Redraft all of it").check()
    expect(page.locator("#scope .when-whole")).to_be_visible()
    button(page, "Reject and stay").click()
    expect(page.locator("article")).to_have_text("All new.")


def test_the_redraft_shows_in_the_undo_window_and_undo_ends_its_call(world, visit, worker):
    world.pipeline(undo_seconds=300)
    world.models.script("writer", stream := Streamed("It is red", Hang()))
    item = world.drafted(draft="It is blue. It is blue.")
    page = visit(world.reviewer)
    comment_on(page, "blue", "Red.", nth=1)
    button(page, "Reject and stay").click()
    expect(page.locator("article")).to_have_text("It is blue. It is blue.It is red")
    page.keyboard.press("u")
    expect(page.locator("[name=passage_comment]")).to_have_value("Red.")
    expect(page.locator("[name=passage_place]")).to_have_value("1/2")
    expect(page.locator("article")).to_have_text("It is blue. It is blue.")
    assert stream.dropped.wait(20)
    assert item.revisions.count() == 1


def test_an_items_page_shows_the_first_draft_as_it_comes_through_a_lost_connection(world, visit, worker):
    first, second = Hang(), Hang()
    pieces = ("<think>Hide this.</think>Dear <b>Ann", first, ", it ships", second, Disconnect())
    world.models.script("writer", Streamed(*pieces), "Dear Ann, it ships.")
    page = visit(world.viewer, f"/items/{world.submit().public_id}/")
    page.allowed.append("ERR_INTERNET_DISCONNECTED")
    expect(page.locator("#preview")).to_have_text("Dear <b>Ann")
    page.context.set_offline(True)
    expect(page.get_by_text("The connection is lost")).to_be_visible()
    first.release()
    page.context.set_offline(False)
    expect(page.locator("#preview")).to_have_text("Dear <b>Ann, it ships")
    second.release()
    expect(page.locator("article")).to_have_text("Dear Ann, it ships.")


def test_cancelling_ends_the_call(world, visit, worker):
    world.models.script("writer", stream := Streamed("Dear", Hang()))
    item = world.submit()
    page = visit(world.admin, f"/items/{item.public_id}/")
    expect(page.locator("#preview")).to_have_text("Dear")
    workflow.cancel(world.admin, item)
    assert stream.dropped.wait(20)
    expect(page.get_by_text("Nothing was approved.")).to_be_visible()


def test_a_rewrite_streams_in_is_tried_again_and_is_accepted_by_keyboard(world, visit, item, worker):
    rest = Hang()
    world.models.script("writer", Streamed("Ships", rest, " Friday."), "Out Friday.")
    page = visit(world.reviewer)
    ask_for_shorter(page)
    expect(page.locator("article > p #rewrite ins")).to_have_text("Ships")
    page.keyboard.press("Enter")
    page.locator("#approve").click()
    expect(page.locator("#said")).to_have_text("Accept or discard the rewrite first.")
    rest.release()
    expect(page.locator("#accept-rewrite")).to_be_enabled()
    assert_accessible(page)
    page.keyboard.press("g")
    expect(page.locator("#rewrite[data-state=done] ins")).to_have_text("Out Friday.")
    page.keyboard.press("Enter")
    expect(page.locator("article > p").last).to_have_text("Out Friday. Best regards")
    assert approve_by_key(page, item) == TEXT.replace("It ships on Friday.", "Out Friday.")
    assert Item.objects.get().rejections == 0


def test_a_typed_instruction_rewrites_what_is_selected_in_the_editor_and_can_be_discarded(world, visit, item, worker):
    world.models.script("writer", stream := Streamed("Moin", Hang()))
    page = visit(world.reviewer)
    page.keyboard.press("e")
    page.keyboard.type("Mine. ")
    page.keyboard.press("Shift+End")
    page.keyboard.press("Control+Alt+w")
    expect(button(page, "More formal")).to_be_visible()
    page.keyboard.type("as in Hamburg")
    page.keyboard.press("Enter")
    expect(page.locator("article > p #rewrite ins")).to_have_text("Moin")
    assert "as in Hamburg" in world.models.prompts("writer")[-1]
    page.keyboard.press("Escape")
    expect(page.locator("#rewrite")).to_have_count(0)
    assert stream.dropped.wait(20)
    expect(page.locator("#editor")).to_have_value(f"Mine. {TEXT}")


def test_a_second_tab_shows_the_same_rewrite_and_only_one_accepts_it(world, visit, item, worker):
    world.models.script("writer", "Soon.")
    page = visit(world.reviewer)
    ask_for_shorter(page)
    expect(page.locator("#accept-rewrite")).to_be_enabled()
    other = page.context.new_page()
    other.goto(page.url)
    other.locator("#accept-rewrite").click()
    expect(other.locator("article > p").last).to_have_text("Soon. Best regards")
    page.locator("#accept-rewrite").click()
    expect(page.get_by_text("in another tab")).to_be_visible()
    expect(page.locator("#editor")).to_have_value(TEXT.replace("It ships on Friday.", "Soon."))


def test_f_applies_fixes_and_the_checks_follow_the_text(world, visit, worker):
    world.pipeline(max_rewrites=0, undo_seconds=0)
    rules = [{"forbid": "guarantee", "replace_with": "expect"}]
    world.apply(critics=[{"slug": "house-rules", "name": "House rules", "kind": "rules", "rules": rules}])
    world.models.script("judge", fails("No dates.", quote="on Friday", replacement="soon"), passes())
    item = world.submit(draft="We guarantee it on Friday.")
    page = visit(world.reviewer, f"/items/{item.public_id}/")
    expect(page.locator("#verdict")).to_contain_text("2 checks still fail")
    assert_accessible(page)
    for text in ("We expect it on Friday.", "We expect it soon."):
        page.keyboard.press("f")
        expect(page.locator("article")).to_have_text(text)
    expect(page.locator(".check-result .tag")).to_have_text(["Not run on your edit", "Passes"])
    expect(page.locator(".finding")).to_have_count(0)

    page.keyboard.press("e")
    page.keyboard.type("I guarantee: ")
    expect(page.locator(".check-result .tag")).to_have_text(["Fails", "Not run on your edit"])
    page.locator("#editor").fill("We expect it soon.")
    page.keyboard.press("Escape")
    page.keyboard.press("p")
    expect(page.locator("#verdict")).to_have_text("Passed every check")
    assert "We expect it soon." in world.models.prompts("judge")[-1]
    assert approve_by_key(page, item) == "We expect it soon."


def test_changes_open_on_the_first_and_each_can_be_taken_back(world, visit):
    world.pipeline(undo_seconds=0)
    item = world.drafted(draft=FILLER)
    world.models.script("writer", FILLER.replace("30 says nothing", "30 says much").replace("50 says", "50 adds"))
    item = world.work(world.decide(item, "reject", "Say more."))
    page = visit(world.reviewer)
    page.keyboard.press("d")
    expect(page.locator(".change.current ins")).to_have_text("much")
    expect(page.locator(".change ins").last).to_be_in_viewport()
    assert "Paragraph 10 says" not in page.locator(".changes").inner_text()
    assert_accessible(page)
    page.keyboard.press("j")
    expect(page.locator(".change.current ins")).to_have_text("adds")
    page.keyboard.press("b")
    expect(page.locator(".change ins")).to_have_text(["much"])
    assert approve_by_key(page, item) == FILLER.replace("30 says nothing", "30 says much")


def test_on_a_phone_commenting_keeps_the_readers_place(world, visit):
    world.drafted(draft=FILLER)
    page = visit(world.reviewer, viewport={"width": 390, "height": 760})
    shows(page, "Where is my lamp?")
    passage = page.locator("article").get_by_text("Paragraph 30 says")
    passage.evaluate("element => element.scrollIntoView({block: 'center'})")
    top = passage.bounding_box()["y"]
    select(page, "Paragraph 30")
    page.locator("#quote").click()
    page.keyboard.type("Cut it.")
    expect(page.locator("[name=passage_comment]")).to_be_in_viewport()
    expect(page.locator("#scope")).to_contain_text("Only this passage")
    page.keyboard.press("Escape")
    page.keyboard.press("r")
    page.keyboard.type("And more.")
    page.keyboard.press("Escape")
    comment_on(page, "Paragraph 29", "This too.")
    expect(page.locator("#scope")).to_contain_text("whole text")
    assert passage.bounding_box()["y"] == top
    assert_fits_width(page)
