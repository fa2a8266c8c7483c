"""Connecting a help desk in the browser."""

import json

from playwright.sync_api import expect

from tests.browser.checks import assert_accessible, assert_fits_width
from tests.browser.reviewing import button, pulse
from tests.support.sources import ticket
from tests.support.world import DRAFT


def click_value(page, path):
    page.locator(f'[data-path="{path}"]').click()


def test_an_admin_pastes_a_sample_clicks_its_values_and_sees_the_item(world, visit):
    page = visit(world.admin, "/settings/sources/")
    assert_accessible(page)
    page.get_by_role("link", name="New source").click()
    page.locator("[name=name]").fill("Desk")
    page.get_by_label("Sample payload").fill(json.dumps(ticket("Old", "Where is my lamp?")))
    click_value(page, "ticket.comments.last.body")
    result = page.get_by_role("status").filter(has_text="would result")
    expect(result).to_contain_text("Where is my lamp?")
    click_value(page, "ticket.id")
    expect(result).to_contain_text("Thread")
    page.get_by_label("Take a request").focus()
    click_value(page, "ticket.status")
    assert_accessible(page)
    button(page, "Create source").click()
    expect(page.get_by_text("Waiting for the first request")).to_be_visible()
    assert world.team.sources.get().spec.when == "ticket.status == 'open'"
    page.get_by_text("The address to send to").click()
    assert page.request.post(page.locator("pre").inner_text(), data=ticket("Hello")).status == 202
    expect(page.get_by_text("Made an item")).to_be_visible()
    assert_accessible(page)
    page.set_viewport_size({"width": 390, "height": 844})
    assert_fits_width(page)


def test_a_recipe_is_previewed_on_a_real_item_and_saved(world, visit):
    world.drafted(thread="4812")
    world.apply(secrets=[{"name": "desk", "value": "agent@example.com/token:x"}])
    page = visit(world.admin, "/settings/webhooks/new/")
    page.get_by_role("link", name="Zendesk").click()
    expect(page.locator("#preview")).to_contain_text("Put your own address")
    page.get_by_label("For", exact=True).select_option("support")
    page.locator("[name=auth_secret]").select_option("desk")
    page.get_by_label("Address").fill("https://desk.example.com/tickets/{{ thread }}")
    page.keyboard.press("Tab")
    expect(page.locator("#preview")).to_contain_text("PUT https://desk.example.com/tickets/4812")
    expect(page.locator("#preview")).to_contain_text(DRAFT)
    assert_accessible(page)
    button(page, "Add endpoint").click()
    expect(page.get_by_text("The endpoint is saved.")).to_be_visible()
    assert world.team.endpoints.get().shape.auth_scheme == "basic"


def test_a_reviewer_is_told_of_a_new_message_and_keeps_what_they_typed(world, visit):
    world.drafted("Where is it?", thread="7")
    page = visit(world.reviewer)
    page.keyboard.press("e")
    with page.expect_response("**/autosave/"):
        page.get_by_label("Your text").fill("My own words")
    world.drafted("Never mind, it came.", thread="7")
    pulse(page)
    expect(page.locator("#live-notice")).to_contain_text("A newer message has replaced this item")
    page.get_by_role("link", name="Go to the new item").click()
    expect(page.locator("#thread")).to_contain_text("Where is it?")
    expect(page.get_by_text("My own words")).to_be_visible()
    assert_accessible(page)
