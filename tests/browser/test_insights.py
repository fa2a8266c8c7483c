from playwright.sync_api import expect

from reviews.demo.history import add_history
from reviews.features.insights import tallies
from tests.browser.checks import assert_accessible, assert_fits_width


def test_an_admin_reads_the_charts_and_turns_on_what_was_earned(world, visit):
    add_history(world.team)
    for _ in range(10):
        world.decide(world.drafted())
    tallies.catch_up(world.team, seconds=60)

    page = visit(world.admin, "/insights/")
    page.get_by_label("Pipeline", exact=True).select_option("history-orders")
    page.get_by_role("link", name="Version 2").click()
    expect(page.get_by_label("Version", exact=True)).to_have_value("2")
    page.get_by_text("Show the table").first.click()
    expect(page.get_by_role("rowheader", name="Week of").first).to_be_visible()
    assert_accessible(page)
    page.set_viewport_size({"width": 375, "height": 700})
    assert_fits_width(page)

    page.get_by_role("link", name="Auto-approval").click()
    page.get_by_role("link", name="Support replies").click()
    expect(page.get_by_role("button", name="Turn on")).to_be_disabled()
    page.get_by_label("Tolerated miss rate").fill("50")
    page.get_by_role("button", name="Save").click()
    page.get_by_role("button", name="Turn on").click()
    page.get_by_role("dialog").get_by_role("button").last.click()
    expect(page.get_by_text("Turned on just now.")).to_be_visible()
    assert_accessible(page)
    assert_fits_width(page)
