"""The webhook and notification pages, and the API reference."""

from playwright.sync_api import expect

from reviews.models import WebhookEndpoint
from tests.browser.checks import assert_accessible, assert_fits_width

PHONE = {"width": 375, "height": 720}


def check(page):
    assert_accessible(page)
    size = page.viewport_size
    page.set_viewport_size(PHONE)
    assert_fits_width(page)
    page.set_viewport_size(size)


def test_an_admin_adds_an_endpoint_tests_it_and_recovers_from_a_410(world, visit, receiver):
    page = visit(world.admin, "/settings/webhooks/")
    page.get_by_role("link", name="New endpoint").click()
    page.get_by_label("Address").fill(receiver.url)
    check(page)
    page.get_by_role("button", name="Add endpoint").click()
    page.get_by_text("Signing secret", exact=True).click()
    secret = page.locator(".copyable pre").inner_text()

    page.get_by_role("button", name="Send a test").click()
    expect(page.get_by_text("Sending…")).to_be_visible()
    world.work()
    expect(page.get_by_text("Delivered")).to_be_visible()
    assert receiver.requests[0].verified(secret)["type"] == "webhook.test"
    check(page)

    receiver.status = 410
    world.work(world.decide(world.drafted()))
    page.goto("/settings/webhooks/")
    check(page)
    page.get_by_role("link", name=receiver.url).click()
    page.get_by_text("More").click()
    page.get_by_role("button", name="Rotate the secret").click()
    page.get_by_role("dialog").get_by_role("button", name="Rotate the secret").click()
    expect(page.get_by_text("signed with the old secret too")).to_be_visible()
    check(page)
    receiver.status = 200
    page.get_by_role("button", name="Enable").click()
    expect(page.get_by_text("The endpoint is enabled")).to_be_visible()
    world.work()
    assert receiver.requests[-1].verified(WebhookEndpoint.objects.get().secret)["type"] == "item.approved"


def test_an_admin_adds_a_chat_channel_and_sees_how_its_test_went(world, visit, receiver, settings):
    settings.EMAIL_URL = "smtp://127.0.0.1"
    page = visit(world.admin, "/settings/notifications/")
    page.get_by_role("link", name="New channel").click()
    page.get_by_label("Name").fill("#support")
    page.get_by_label("Address").fill(receiver.url.replace("http", "mmost"))
    check(page)
    page.get_by_role("button", name="Add channel").click()
    receiver.status = 404
    page.get_by_role("button", name="Send a test to #support").click()
    expect(page.get_by_text("Sending", exact=True)).to_be_visible()
    world.work()
    expect(page.get_by_text("The service answered 404.")).to_be_visible()
    expect(page.get_by_text("Failing", exact=True)).to_be_visible()
    check(page)


def test_the_api_reference_needs_no_sign_in_and_nothing_from_elsewhere(visit, site):
    page = visit(None, "/api/v1/")
    page.get_by_role("link", name="Submit batch").click()
    page.locator("#submit_batch").get_by_role("link", name="list of ItemIn").click()
    expect(page.locator("#ItemIn").get_by_text("Your id for the item")).to_be_in_viewport()
    loaded = page.evaluate("performance.getEntriesByType('resource').map(entry => entry.name)")
    assert {address.startswith(site) for address in loaded} == {True}
    check(page)
