"""A form keeps what was typed, and acts once."""

from django.contrib.sessions.models import Session
from playwright.sync_api import expect

from reviews.models import Item
from tests.support.world import PASSWORD


def test_an_editor_that_is_saved_after_the_sign_in_expired_can_be_sent_again(world, visit):
    page = visit(world.admin, "/critics/tone/")
    page.allowed.append("403")
    page.locator("[name=prompt]").fill("Is it kind?\nIs it short?")
    Session.objects.all().delete()
    page.locator(".save-bar .primary").click()
    with page.context.expect_page() as opened:
        page.get_by_role("link", name="Sign in, in a new tab").click()
    opened.value.locator("[name=login]").fill(world.admin.user.email)
    opened.value.locator("[name=password]").fill(PASSWORD)
    opened.value.keyboard.press("Enter")
    opened.value.wait_for_url(lambda url: "/login/" not in url)
    with page.expect_navigation():
        page.get_by_role("button", name="Send the form again").click()
    expect(page.locator("[name=prompt]")).to_have_value("Is it kind?\nIs it short?")
    assert world.team.critics.get(slug="tone").version.spec.prompt == "Is it kind?\nIs it short?"


def test_back_and_submit_makes_no_second_item(world, visit):
    page = visit(world.submitter, "/items/new/?pipeline=support")
    for _ in range(2):
        page.locator("main textarea").first.fill("Where is my lamp?")
        page.get_by_role("button", name="Submit").first.click()
        page.wait_for_url(lambda url: "/new/" not in url)
        page.go_back()
    assert Item.objects.count() == 1


def test_an_approved_text_is_copied_exactly(world, visit):
    text = "\n**Dear** <Ann> & co,\n\n  it ships.\n"
    world.pipeline(format="markdown")
    item = world.decide(world.drafted(draft=text))
    page = visit(world.viewer, f"/items/{item.public_id}/", permissions=["clipboard-read", "clipboard-write"])
    page.get_by_role("button", name="Copy").click()
    expect(page.get_by_role("button", name="Copied")).to_be_visible()
    assert page.evaluate("navigator.clipboard.readText()") == text
