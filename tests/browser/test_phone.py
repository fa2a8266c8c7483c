"""On a narrow screen, text stays readable and controls stay within reach."""

from playwright.sync_api import expect

PHONE = {"width": 390, "height": 760}
LINES = "element => { const r = new Range(); r.selectNodeContents(element); return r.getClientRects().length }"


def test_nested_inputs_and_numbers_in_tables_are_not_broken(world, visit):
    world.pipeline(format="markdown")
    table = "\n".join("|".join([cell] * 8) for cell in ("Total", "---", "$14,893.30"))
    world.drafted({"customer": {"contact": {"preferred": {"first_name": "Samantha"}}}}, draft=table)
    page = visit(world.reviewer, viewport=PHONE)
    assert page.locator(".facts").get_by_text("Samantha").evaluate(LINES) == 1
    assert page.locator(".prose td").first.evaluate(LINES) == 1


def test_what_an_action_did_is_said(world, visit):
    world.drafted()
    world.drafted()
    page = visit(world.reviewer, viewport=PHONE)
    page.get_by_role("button", name="Skip").click()
    expect(page.locator("#said")).to_contain_text("skipped")
    expect(page.locator("#said")).to_be_in_viewport()


def test_the_bulk_bar_leaves_the_next_page_within_reach(world, visit):
    for number in range(51):
        world.submit(f"Ticket {number}")
    page = visit(world.admin, "/items/", viewport=PHONE)
    page.locator("[name=selected]").last.check()
    page.evaluate("scrollTo(0, document.documentElement.scrollHeight)")
    link, bar = page.get_by_role("link", name="Next").bounding_box(), page.locator(".bulk-bar .actions").bounding_box()
    assert link["y"] + link["height"] <= bar["y"]


def test_every_tab_of_insights_is_on_the_screen(world, visit):
    page = visit(world.admin, "/insights/", viewport=PHONE)
    expect(page.locator(".section-tabs").get_by_text("Auto-approval")).to_be_in_viewport(ratio=1)
