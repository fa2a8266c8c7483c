"""Every state is accessible in both themes and fits the screen."""

from playwright.sync_api import expect

from reviews.engine import workflow
from tests.browser.checks import assert_accessible, assert_fits_width
from tests.browser.reviewing import button
from tests.support import showcase
from tests.support.model_server import too_long

PHONE = {"width": 390, "height": 800}
SCROLLING = """[document.documentElement, ...document.querySelectorAll(".column, #pane-draft")]
  .filter((each) => each.scrollHeight > each.clientHeight).length"""
MARKDOWN = "# Title\n\n**Bold** and [a link](https://example.com/" + "long" * 30 + ")\n\n```python\nx = 1  # one\n```"


def test_a_normal_ticket_needs_no_scrolling_and_each_view_of_it_is_accessible(world, visit):
    showcase.set_up(world)
    showcase.redrafted(world)
    page = visit(world.reviewer)
    assert page.evaluate(SCROLLING) == 0
    expect(page.locator("#unsent")).to_have_count(0)
    assert_accessible(page)
    button(page, "Use as my comment").first.click()
    expect(page.locator(".passage-comment textarea")).to_be_focused()
    page.keyboard.press("Escape")
    for key, part in (("d", ".diff"), ("h", ".timeline"), ("e", "#editor")):
        page.keyboard.press(key)
        expect(page.locator(part)).to_be_visible()
        assert_accessible(page)

    page.set_viewport_size(PHONE)
    assert_fits_width(page)
    for name in ("Approve anyway", "Reject and redraft", "Skip"):
        expect(button(page, name)).to_be_in_viewport(ratio=1)


def test_other_states_are_accessible_and_fit_a_phone(world, visit):
    page = visit(world.reviewer, "/review/", viewport=PHONE)
    assert_accessible(page)
    world.pipeline("blog", format="markdown")
    items = [
        world.decide(world.drafted(pipeline="blog", draft=MARKDOWN)),
        workflow.flag(world.team, "GET /admin", action="block", arguments={"address": "192.0.2.7"}, metadata={}),
    ]
    world.models.script("writer", too_long())
    for item in [*items, world.drafted()]:
        page.goto(f"/items/{item.public_id}/")
        assert_fits_width(page)
        assert_accessible(page)
