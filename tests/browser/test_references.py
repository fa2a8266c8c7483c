"""From dropped files to the sources beside a draft."""

from playwright.sync_api import expect

from tests.browser.checks import assert_accessible, assert_fits_width
from tests.browser.reviewing import button, select
from tests.support.references import ARTICLES, FILLER


def test_files_are_dropped_searched_and_shown_beside_the_draft(world, visit):
    world.pipeline(reference_budget=200, max_passages=1, examples=1)
    page = visit(world.admin, "/references/")
    files = [
        {"name": f"{title}.md", "mimeType": "text/markdown", "buffer": f"{text} {FILLER}".encode()}
        for title, text in ARTICLES.items()
    ]
    page.get_by_label("Drop files here").set_input_files(files)
    page.get_by_label("Use them in").select_option("support")
    assert_accessible(page)
    button(page, "Upload").click()
    expect(page.get_by_text("Waiting")).to_have_count(3)
    world.work()
    page.get_by_role("link", name="Try a question").click()
    page.get_by_label("What would this question find?").fill("My lamp is broken")
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", name="Damaged items")).to_be_visible()
    assert_accessible(page)
    page.goto("/references/delivery/")
    assert_accessible(page)

    world.models.script("writer", "We refund it. Your invoice follows.")
    world.work(world.decide(world.drafted("My lamp is broken")))
    page.goto(f"/items/{world.drafted('A broken lamp came').public_id}/")
    expect(page.locator("#sources summary")).to_have_text(["Damaged items", "1 similar approved item"])
    select(page, "Your invoice follows.")
    expect(page.locator("#closest")).to_contain_text(ARTICLES["Invoices"])
    assert_accessible(page)
    page.set_viewport_size({"width": 390, "height": 800})
    assert_fits_width(page)
