import re

from playwright.sync_api import expect

from reviews.models import Decision, Item
from tests.browser.checks import assert_accessible, assert_fits_width


def test_live_counts_disturb_neither_typing_nor_selection_and_the_address_can_be_shared(world, visit):
    world.drafted("Broken lamp")
    world.drafted("Späte Lieferung")
    page = visit(world.reviewer, "/items/")
    search = page.get_by_label("Search")
    search.press_sequentially("SPÄTE")
    expect(page).to_have_url(re.compile(r"/items/\?q=SP%C3%84TE$"))
    expect(page.locator("tbody tr")).to_have_count(1)
    expect(search).to_be_focused()
    page.get_by_label("Select Späte Lieferung").check()
    search.focus()

    world.drafted("Noch eine späte")
    page.locator("#poll").dispatch_event("poll")
    expect(page.get_by_role("link", name="In review 2")).to_be_visible()
    expect(page.get_by_text("The list has changed")).to_be_visible()
    expect(page.get_by_label("Select Späte Lieferung")).to_be_checked()
    expect(search).to_be_focused()
    expect(search).to_have_value("SPÄTE")
    assert_accessible(page)

    page.goto(page.url)
    expect(page.locator("tbody tr")).to_have_count(2)
    page.set_viewport_size({"width": 390, "height": 800})
    assert_fits_width(page)


def test_bulk_approval_reports_each_row_and_is_undone_by_key(world, visit):
    world.pipeline(undo_seconds=300)
    world.drafted("First")
    world.drafted("Second")
    world.models.script("writer", "We guarantee it")
    world.drafted("Third")
    page = visit(world.reviewer, "/items/")
    page.get_by_label("Select Third").press("Space")
    page.keyboard.press("Enter")
    page.get_by_label("Select First").click(modifiers=["Shift"])
    expect(page.get_by_label("3 selected")).to_be_checked()
    page.get_by_role("button", name="Approve").click()
    expect(page.get_by_role("heading", name="2 approved, 1 not approved")).to_be_visible()
    expect(page.get_by_role("listitem").first).to_contain_text("Open it to decide")
    assert_accessible(page)
    page.keyboard.press("u")
    expect(page.get_by_role("heading", name="2 undone")).to_be_visible()
    assert not Decision.objects.standing().exists()

    page.get_by_label("Select all").check()
    page.get_by_role("button", name="Cancel items").click()
    page.get_by_role("dialog").get_by_role("button", name="Cancel items").click()
    expect(page.get_by_role("heading", name="3 cancelled")).to_be_visible()


def test_filtering_and_bulk_actions_work_without_javascript(world, visit):
    world.drafted("Lamp order")
    world.drafted("Desk order")
    page = visit(world.reviewer, "/items/", java_script_enabled=False)
    page.get_by_label("Search").fill("desk")
    page.get_by_role("button", name="Apply").click()
    expect(page.locator("tbody tr")).to_have_count(1)
    page.get_by_label("Select Desk order").check()
    page.get_by_role("button", name="Approve").click()
    expect(page.get_by_role("heading", name="1 approved")).to_be_visible()


def test_a_new_items_text_survives_a_reload_and_is_dropped_once_submitted(world, visit):
    page = visit(world.submitter, "/items/new/")
    ticket = page.get_by_label("Ticket", exact=True)
    ticket.fill("Two\nlines")
    page.reload()
    expect(ticket).to_have_value("Two\nlines")
    expect(page.get_by_text("is restored")).to_be_visible()
    assert_accessible(page)
    page.get_by_role("button", name="Submit", exact=True).dblclick()
    page.wait_for_url(lambda url: "/new/" not in url)
    assert Item.objects.get().inputs == {"ticket": "Two\nlines"}
    page.goto("/items/new/")
    expect(ticket).to_be_focused()
    expect(ticket).to_have_value("")
