"""Nothing goes out that nobody meant to approve."""

import pytest
from playwright.sync_api import expect

from reviews.engine import workflow
from reviews.models import Decision, Item
from tests.browser.reviewing import button, decide, from_menu, pulse, shows
from tests.support.world import DRAFT


@pytest.fixture(autouse=True)
def _time_to_undo(world):
    world.pipeline(undo_seconds=300)


def stop_the_clock(page):
    page.clock.install(time=0)
    page.clock.pause_at(60)


def hold_commands(page):
    """Commands wait in the returned list until they are continued."""
    held = []
    page.route("**/act/*", lambda route: held.append(route), times=1)
    return held


@pytest.mark.parametrize("is_saved", [True, False])
def test_typing_goes_on_at_the_caret_after_a_reload(world, visit, is_saved):
    world.drafted()
    page = visit(world.reviewer)
    if not is_saved:
        stop_the_clock(page)
    page.keyboard.press("e")
    page.keyboard.type("Sorry ")
    if is_saved:
        expect(page.locator("#saved")).to_have_text("Your edit is saved")
    page.reload()
    page.keyboard.type("about that. ")
    expect(page.locator("#editor")).to_have_value(f"Sorry about that. {DRAFT}")
    assert not Decision.objects.exists()


def test_a_comment_goes_on_after_a_reload(world, visit):
    world.drafted()
    page = visit(world.reviewer)
    page.keyboard.type("rSay more ")
    page.reload()
    page.keyboard.type("about it")
    expect(page.locator("#comment")).to_have_value("Say more about it")
    assert not Decision.objects.exists()


@pytest.mark.parametrize(("opens", "box"), [("e", "#editor"), ("r", "#comment")])
def test_with_unsent_text_no_single_letter_decides_or_skips(world, visit, opens, box):
    world.drafted("One")
    page = visit(world.reviewer)
    page.keyboard.type(f"{opens}Mine")
    for letter in "as":
        page.keyboard.press("Escape")
        page.keyboard.press(letter)
        expect(page.locator(box)).to_be_focused()
    expect(page.locator("#said")).to_contain_text("no single letter decides")
    shows(page, "One")
    assert not Decision.objects.exists()


def test_a_new_item_ignores_decisions_for_a_moment(world, visit):
    for title in ("One", "Two", "Three"):
        world.drafted(title)
    page = visit(world.reviewer)
    stop_the_clock(page)
    page.keyboard.press("a")
    shows(page, "Two")
    page.clock.run_for(200)
    page.keyboard.press("a")
    page.locator("#approve").click(force=True)
    pulse(page)
    assert Decision.objects.get().item.title == "One"
    page.clock.run_for(300)
    page.keyboard.press("a")
    shows(page, "Three")


def test_each_decision_in_its_window_is_undone_in_turn(world, visit):
    for title in ("One", "Two", "Three"):
        world.drafted(title)
    page = visit(world.reviewer)
    for title in ("Two", "Three"):
        decide(page)
        shows(page, title)
    page.keyboard.type("uu")
    shows(page, "One")
    assert not Decision.objects.standing().exists()


def test_an_undo_pressed_before_the_answer_comes_counts(world, visit):
    world.drafted("One")
    world.drafted("Two")
    page = visit(world.reviewer)
    held = hold_commands(page)
    page.keyboard.type("au")
    while not held:
        page.wait_for_timeout(10)
    held[0].continue_()
    expect(page.locator("#said")).to_have_text("Undone. Nothing was sent.")
    shows(page, "One")
    assert Decision.objects.get().undo


def test_an_early_undo_of_a_refused_decision_leaves_the_one_before_alone(world, visit):
    world.drafted("One")
    second = world.drafted("Two")
    page = visit(world.reviewer)
    decide(page)
    shows(page, "Two")
    world.decide(second, by=world.colleague)
    held = hold_commands(page)
    decide(page)
    page.keyboard.press("u")
    while not held:
        page.wait_for_timeout(10)
    held[0].continue_()
    expect(page.get_by_role("alert")).to_contain_text("already approved")
    assert not page.locator("#screen.htmx-request").count()
    assert Item.objects.get(title="One").pending


def test_an_edit_that_breaks_json_is_refused_and_the_header_says_so(world, visit):
    world.pipeline(format="json")
    world.drafted(draft='{"refund": 49}')
    page = visit(world.reviewer)
    expect(page.get_by_text("Passed every check")).to_be_visible()
    page.keyboard.type("e,")
    expect(page.get_by_text("Passed every check")).to_be_hidden()
    expect(page.locator(".headline")).to_contain_text("Your edit is not valid JSON")
    page.keyboard.press("Control+Enter")
    expect(page.get_by_role("alert")).to_contain_text("not valid JSON: it goes wrong at line 1, column 1")
    expect(page.locator("#editor")).to_be_focused()
    expect(button(page, "Approve my edit anyway")).to_have_count(0)
    assert not Decision.objects.exists()


def test_an_edit_that_fails_a_check_takes_a_second_and_different_step(world, visit):
    world.drafted()
    page = visit(world.reviewer)
    from_menu(page, "Write it myself")
    page.keyboard.type("I guarantee it.")
    for _ in range(2):
        with page.expect_response("**/act/*"):
            decide(page, "Control+Enter")
        expect(page.locator("#screen:not(.htmx-request) #overrule")).to_contain_text("Not approved")
    expect(page.locator(".headline")).to_contain_text("Your edit fails 1 check")
    expect(page.get_by_text("Passed every check")).to_be_hidden()
    assert not Decision.objects.exists()
    button(page, "Approve my edit anyway").click()
    shows(page, "All caught up")
    assert Decision.objects.get().result.text == "I guarantee it."


def test_the_count_of_approvals_follows_a_colleague_and_their_undo(world, visit):
    world.pipeline(approvals=2, undo_seconds=300)
    item = world.drafted()
    page = visit(world.reviewer)
    pending = world.decide(item, by=world.colleague, undoable=True).pending
    pulse(page)
    expect(page.get_by_text("1 of 2 approvals")).to_be_visible()
    expect(page.locator("#live-notice")).to_contain_text("has given an approval, and this item needs 1 more")
    workflow.undo(world.colleague, pending)
    pulse(page)
    expect(page.get_by_text("0 of 2 approvals")).to_be_visible()
    expect(page.locator("#live-notice")).to_be_hidden()

    world.decide(item, by=world.colleague)
    pulse(page)
    expect(page.get_by_text("Yours is the last approval")).to_be_visible()
    decide(page)
    expect(page.locator("#said")).to_have_text("Where is my lamp? approved")


def test_an_approval_on_a_stale_count_is_not_the_last_one_unawares(world, visit):
    world.pipeline(approvals=2, undo_seconds=0)
    item = world.drafted()
    page = visit(world.reviewer, "/review/")
    page.route("**/pulse/*", lambda route: None)
    world.decide(item, by=world.colleague)
    decide(page)
    expect(page.get_by_role("alert")).to_contain_text("colleague@example.com has approved meanwhile")
    assert Item.objects.get().state == "in_review"
    decide(page)
    shows(page, "All caught up")
    assert Item.objects.get().state == "approved"


def test_the_footer_and_the_reject_button_say_what_a_decision_does(world, visit):
    world.pipeline(approvals=2, max_rejections=2, undo_seconds=0)
    world.drafted(external_id="T-1")
    second = world.drafted()
    world.models.script("writer", "Something else entirely.")
    page = visit(world.reviewer)
    expect(button(page, "Reject and redraft")).to_be_visible()
    world.work(world.decide(second, "reject", "Again.", by=world.colleague))
    decide(page)
    expect(page.locator("#said")).to_have_text("T-1 has your approval and needs 1 more")
    page.goto(f"/items/{second.public_id}/")
    expect(button(page, "Reject and escalate")).to_be_visible()


def test_a_draft_is_not_drawn_before_its_keys_work(world, visit):
    world.drafted()
    page, held = visit(world.reviewer, "about:blank"), []
    page.route("**/review/keys.js", lambda route: held.append(route))
    with page.expect_request("**/review/keys.js"):
        page.goto("/review/", wait_until="commit")
    page.wait_for_timeout(500)
    assert page.evaluate("performance.getEntriesByType('paint').length") == 0
    held[0].continue_()
    expect(page.locator("#pane-draft")).to_be_focused()
