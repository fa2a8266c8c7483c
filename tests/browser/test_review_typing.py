"""Edits are delivered exactly, and typed text is never lost."""

import pytest
from django.contrib.sessions.models import Session
from django.core.management import call_command
from playwright.sync_api import expect

from reviews.engine import workflow
from reviews.models import Decision
from reviews.models.review import UnsentEdit
from tests.browser.reviewing import button, from_menu, pulse, shows
from tests.support.world import DRAFT, PASSWORD


@pytest.fixture
def item(world):
    world.pipeline(undo_seconds=0)
    return world.drafted()


def type_both(page):
    page.keyboard.press("e")
    page.keyboard.type("Mine. ")
    page.keyboard.press("Escape")
    page.keyboard.press("r")
    page.keyboard.type("My comment")


def assert_both_are_there(page):
    expect(page.locator("#editor")).to_have_value(f"Mine. {DRAFT}")
    expect(page.locator("#comment")).to_have_value("My comment")


def test_an_edit_is_checked_as_it_is_typed_and_exactly_it_is_delivered(world, visit, item, receiver):
    world.hook(receiver)
    page, text = visit(world.reviewer), "\n  I guarantee <b>它</b> ships.\n\nBye \n"
    from_menu(page, "Write it myself")
    page.keyboard.insert_text(text)
    expect(page.locator("#warnings")).to_contain_text("“guarantee” is not allowed")
    page.reload()
    expect(page.locator("#editor")).to_have_value(text)
    page.locator("#editor").press("Control+Enter")
    button(page, "Approve my edit anyway").click()
    shows(page, "All caught up")
    world.work()
    (payload,) = receiver.payloads
    assert (payload["data"]["text"], payload["data"]["edited"], payload["data"]["revision"]) == (text, True, 2)
    assert not UnsentEdit.objects.exists()


def test_an_edit_that_is_out_of_sight_is_shown_before_it_can_be_approved(world, visit, item):
    page = visit(world.reviewer)
    type_both(page)
    for key in ("Escape", "h"):
        page.keyboard.press(key)
    button(page, "Approve my edit").click()
    expect(page.locator("#editor")).to_be_focused()
    button(page, "Discard edit").click()
    page.get_by_role("dialog").get_by_role("button", name="Discard edit").click()
    button(page, "Approve").click()
    shows(page, "All caught up")
    assert Decision.objects.get().result.text == DRAFT


def test_invisible_characters_are_shown_and_can_be_removed(world, visit):
    world.drafted(draft="Pay \u202e0001$\u200b now")
    page = visit(world.reviewer)
    expect(page.get_by_role("img", name="Right-to-left override")).to_be_visible()
    button(page, "Remove from the text").click()
    button(page, "Approve my edit").click()
    shows(page, "All caught up")
    assert Decision.objects.get().result.text == "Pay 0001$ now"


def test_typed_text_survives_a_reload_at_once(world, visit, item):
    page = visit(world.reviewer)
    type_both(page)
    page.reload()
    assert_both_are_there(page)


def test_of_two_reviewers_the_slower_is_told_and_keeps_their_text(world, visit, item):
    slow, quick = visit(world.reviewer), visit(world.colleague, f"/items/{item.public_id}/")
    type_both(slow)
    quick.keyboard.press("a")
    expect(quick.get_by_text("Approved by colleague@example.com")).to_be_visible()
    pulse(slow)
    expect(slow.locator("#live-notice")).to_contain_text("colleague@example.com has approved this item")
    slow.keyboard.press("Control+Enter")
    expect(slow.get_by_role("alert")).to_contain_text("already approved. What you typed is kept")
    expect(slow.locator("#unsent")).to_contain_text(f"Mine. {DRAFT}")
    expect(slow.locator("#unsent")).to_contain_text("My comment")
    assert Decision.objects.get().reviewer == world.colleague.user


def test_a_newer_draft_never_slips_under_a_decision(world, visit, item):
    page = visit(world.reviewer)
    type_both(page)
    workflow.edit(world.colleague, item, revision=1, text="A colleague’s text.")
    pulse(page)
    expect(page.locator("#live-notice")).to_contain_text("draft 2 is under review")
    expect(page.locator("article")).to_have_text(DRAFT)
    page.locator("#editor").press("Control+Enter")
    expect(page.get_by_text("Draft 2 arrived after you began your edit")).to_be_visible()
    assert_both_are_there(page)
    assert not Decision.objects.exists()


def test_typed_text_survives_an_expired_sign_in(world, visit, item):
    page = visit(world.reviewer)
    Session.objects.all().delete()
    type_both(page)
    page.keyboard.press("Control+Enter")
    expect(page.locator("#live-notice")).to_contain_text("Your sign-in has expired")
    page.get_by_role("link", name="Sign in again").click()
    page.locator("[name=login]").fill(world.reviewer.user.email)
    page.locator("[name=password]").fill(PASSWORD)
    page.keyboard.press("Enter")
    expect(page.locator("#live-notice")).to_contain_text("What you had typed is back")
    assert_both_are_there(page)
    assert not Decision.objects.exists()


def test_typed_text_survives_a_lost_connection(world, visit, item):
    page = visit(world.reviewer)
    page.allowed += ["ERR_INTERNET_DISCONNECTED", "htmx:sendError"]
    page.context.set_offline(True)
    type_both(page)
    page.keyboard.press("Control+Enter")
    expect(page.locator("#banner")).to_contain_text("The connection is lost")
    expect(page.locator("#saved")).to_have_text("Kept in this browser only")
    page.context.set_offline(False)
    expect(page.locator("#saved")).to_have_text("Your edit is saved")
    expect(page.locator("#banner")).to_be_hidden()
    page.keyboard.press("Control+Enter")
    shows(page, "Drafts are on their way")
    decision = Decision.objects.get()
    assert (decision.result.text, decision.comments.get().text) == (f"Mine. {DRAFT}", "My comment")


def test_an_erased_items_text_leaves_the_browser(world, visit, item):
    page = visit(world.reviewer)
    page.allowed.append("404")
    page.keyboard.press("e")
    call_command("erase", item.public_id)
    with page.expect_response("**/autosave/"):
        page.keyboard.type("x")
    page.wait_for_function("() => localStorage.length === 0")
