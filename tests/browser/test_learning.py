from playwright.sync_api import expect

from tests.browser.checks import assert_accessible
from tests.browser.reviewing import button, decide, shows
from tests.support.deciding import ASSURING, PLAIN, decided, history
from tests.support.model_server import fails, passes, prompt_of


def test_repeated_rejections_become_a_rule_that_catches_the_next_draft(world, visit):
    world.pipeline(undo_seconds=0, max_rewrites=0)
    for draft in PLAIN:
        decided(world, draft)
    for number, draft in enumerate(ASSURING[:3]):
        world.drafted(f"Ticket {number}", draft=draft)
    page = visit(world.admin, "/review/")
    for number in range(3):
        shows(page, f"Ticket {number}")
        page.keyboard.press("r")
        page.keyboard.insert_text("Don't say “rest assured”.")
        decide(page, "Control+Enter")
    expect(page.locator("h1")).not_to_have_text("Ticket 2")

    page.goto("/insights/proposals/")
    button(page, "Look for proposals").click()
    expect(page.get_by_text("Reading its decisions")).to_be_visible()
    world.work()
    page.get_by_role("link", name="rest assured").click()
    expect(page.locator(".sources")).to_contain_text("Don't say “rest assured”.")
    expect(page.locator(".upshot")).to_have_text(
        "Compared with version 1, it catches 1 more bad draft, with no new false alarm."
    )
    assert_accessible(page)
    button(page, "Accept").click()
    expect(page.get_by_text("Accepted. New items in “Support replies” use version 3.")).to_be_visible()
    proposal = page.url

    world.models.script("writer", ASSURING[4])
    page.goto(f"/items/{world.drafted().public_id}/")
    expect(page.locator("article mark.fail")).to_have_text("rest assured")

    page.goto(proposal)
    button(page, "Undo").click()
    expect(page.get_by_text("Undone. New items")).to_be_visible()
    assert world.drafted().reason == "passed"


def test_an_unsaved_critic_is_estimated_stopped_resumed_and_compared_in_its_editor(world, visit):
    history(world)
    world.models.script("judge", lambda body: fails("Stiff") if "assured" in prompt_of(body) else passes())
    page = visit(world.admin, "/critics/tone/")
    page.get_by_label("Instructions").fill("Is it plain?")
    button(page, "Backtest").click()
    panel = page.locator("#backtest-result")
    expect(panel).to_contain_text("Model calls: 7 to 14.")
    button(page, "Start").click()
    expect(panel).to_contain_text("0 of 7 drafts")
    button(page, "Stop").click()
    button(page, "Resume").click()
    expect(panel).to_contain_text("Running")
    world.work()
    expect(panel).to_contain_text("it catches 3 more bad drafts")
    expect(page.get_by_label("Instructions")).to_have_value("Is it plain?")
    assert_accessible(page)
    assert world.team.critics.get(slug="tone").version.number == 1
