"""Stages, notes, guests and the record of approval."""

import pytest
from playwright.sync_api import expect

from tests.browser.checks import assert_accessible, assert_fits_width
from tests.browser.reviewing import button, decide, select
from tests.support.fields import WRITTEN, use_fields, write_next
from tests.support.stages import CLIENT, FINANCE, GUEST, SUPPORT, code_in, fresh, invite, staged

PHONE = {"viewport": {"width": 390, "height": 844}}


def approve_as(visit, member, label):
    page = visit(member)
    expect(page.locator("#approve")).to_contain_text(label, use_inner_text=True)
    decide(page)
    expect(page.locator("#said")).to_contain_text("has your approval")
    page.goto("about:blank")


def test_an_item_goes_through_three_stages_with_a_rejection_in_the_last(world, visit):
    item = staged(world, SUPPORT, FINANCE, {"name": "Legal", "reviewers": ["admin@example.com"]}, undo_seconds=0)
    approve_as(visit, world.reviewer, "Approve, send to Finance")
    approve_as(visit, world.colleague, "Approve, send to Legal")
    legal = visit(world.admin)
    expect(legal.get_by_role("list", name="Stages")).to_contain_text("Finance, since the refund is over 100")
    expect(legal.locator("[aria-current=step]")).to_have_text("Legal: you")
    assert_accessible(legal)
    decide(legal, "r")
    legal.keyboard.type("No date.")
    legal.keyboard.press("Control+Enter")
    expect(legal.locator("#said")).to_contain_text("rejected")
    write_next(world, WRITTEN | {"refund": 249, "reply": "We are **sorry**. It ships soon. Best regards"})
    world.work()

    again = visit(world.reviewer, **PHONE)
    expect(again.locator("#pane-changes ins")).to_have_text("soon")
    assert_accessible(again)
    assert_fits_width(again)
    approve_as(visit, world.reviewer, "Approve, send to Finance")
    approve_as(visit, world.colleague, "Approve, send to Legal")
    legal.goto(f"/items/{item.public_id}/")
    decide(legal)
    legal.get_by_role("link", name="Record of approval").click()
    expect(legal.get_by_text("Finance: colleague@example.com")).to_be_visible()
    assert_accessible(legal)


def test_raising_the_refund_brings_finance_in_before_the_button_is_pressed(world, visit):
    staged(world, refund=49)
    page = visit(world.reviewer)
    page.keyboard.press("e")
    page.locator("#field-editor").get_by_label("Refund").fill("490")
    expect(page.locator("#approve")).to_contain_text("Approve my edit, send to Finance", use_inner_text=True)
    expect(page.get_by_role("list", name="Stages")).to_contain_text("Finance")


def test_a_note_on_a_passage_mentions_a_colleague_and_survives_a_reload(world, visit):
    item, colleague = world.drafted(), world.colleague
    page = visit(world.reviewer)
    select(page, "ships today")
    page.keyboard.press("m")
    page.keyboard.type("Does it? @col")
    button(page, "colleague@example.com").click()
    page.reload()
    page.keyboard.press("a")
    expect(page.locator("#say-note")).to_be_focused()
    assert_accessible(page)
    page.keyboard.press("Control+Enter")
    expect(page.locator("#said")).to_have_text("Note added for colleague@example.com")
    expect(page.locator("#say-note")).to_have_value("")
    assert item.notes.values_list("quote", "text").get() == ("ships today", "Does it? @colleague@example.com")

    other = visit(colleague, f"/items/{item.public_id}/")
    other.get_by_label("Reply", exact=True).fill("It does.")
    button(other, "Send reply").click()
    expect(other.locator(".thread .reply")).to_contain_text("It does.")
    button(other, "Resolve").click()
    expect(other.get_by_text("Resolved by")).to_be_visible()
    assert not item.decisions.exists()


def test_a_guest_decides_on_a_phone_without_scripts(world, visit, settings, mailoutbox):
    settings.EMAIL_URL = "smtp://127.0.0.1"
    item = staged(world, CLIENT)
    host = visit(world.reviewer)
    host.keyboard.press("a")
    host.get_by_label("Their email address").fill(GUEST)
    assert_accessible(host)
    host.keyboard.press("Enter")
    link = host.locator("#sent-link pre").inner_text()
    assert_accessible(host)
    guest = visit(None, link, java_script_enabled=False, **PHONE)
    button(guest, "Approve this draft").click()
    guest.get_by_label("Code").fill(code_in(mailoutbox[-1]))
    button(guest, "Confirm my approval").click()
    expect(guest.get_by_role("heading")).to_have_text("You have approved this draft. Thank you.")
    assert fresh(item).state == "approved"


@pytest.mark.parametrize("options", [{}, PHONE], ids=["desk", "phone"])
def test_the_guests_page_is_accessible_and_sends_no_referrer(world, visit, options):
    page = visit(None, invite(world, staged(world, CLIENT)), **options)
    assert_accessible(page)
    assert_fits_width(page)
    page.get_by_label("What should change").fill("Warmer.")
    with page.expect_request(lambda request: request.method == "POST") as sent:
        button(page, "Ask for changes").click()
    assert not sent.value.all_headers().get("referer")
    expect(page.get_by_role("heading")).to_contain_text("comments are sent")
    assert_accessible(page)


def test_an_admin_builds_a_condition_and_sees_it_tried_on_past_items(world, visit):
    use_fields(world, stages=[{"name": "Support"}])
    for refund in (5, 500):
        write_next(world, WRITTEN | {"refund": refund})
        world.drafted()
    page = visit(world.admin, "/pipelines/support/")
    page.locator("summary", has_text="Stages").click()
    button(page, "Add stage").click()
    stage = page.get_by_role("group", name="Stage 2")
    stage.get_by_label("Name", exact=True).fill("Finance")
    stage.get_by_label("Applies").select_option(label="When the field refund")
    stage.get_by_label("Value").fill("100")
    page.keyboard.press("Tab")
    expect(page.get_by_text("would apply to 1 of the last 2")).to_be_visible()
    assert_accessible(page)
    button(page, "Save new version").click()
    expect(page.get_by_text("as version 3")).to_be_visible()
    assert world.team.pipelines.get().version.spec.stages[1].when == "fields.refund > 100"


def test_in_a_guests_stage_the_key_presses_the_button_that_is_in_sight(world, visit):
    staged(world, CLIENT)
    page = visit(world.reviewer)
    page.keyboard.press("e")
    page.locator("#field-editor").get_by_label("Refund").fill("5")
    page.keyboard.press("Escape")
    expect(page.get_by_role("link", name="Your text")).to_be_visible()
    decide(page)
    expect(page.locator("#said")).to_have_text("Your edit is saved.")
