"""From a changed prompt, through an experiment, to redone items."""

from playwright.sync_api import expect

from reviews.models import Item
from tests.browser.checks import assert_accessible, assert_fits_width
from tests.browser.reviewing import button
from tests.support.model_server import Hang, Streamed, prompt_of
from tests.support.world import DRAFT

BRIEF = "Your lamp ships on Tuesday."


def test_a_prompt_is_tried_compared_saved_and_used_for_the_items_that_wait(world, visit):
    world.models.script("writer", lambda body: BRIEF if "Name the day" in prompt_of(body) else DRAFT)
    for number in range(10):
        world.work(world.decide(world.drafted(f"Ticket {number}"), text=BRIEF))
    waiting = [world.drafted(f"Waiting {number}") for number in range(3)]
    page = visit(world.admin, "/pipelines/support/")
    page.get_by_label("System prompt").fill("Name the day.")
    page.get_by_label("Note for the history").fill("Name the day")
    button(page, "Experiment…").click()
    expect(page.get_by_role("heading", name="Ready to draft 10 items")).to_be_visible()
    expect(page.get_by_text("Estimated cost")).to_be_visible()
    button(page, "Start the experiment").click()
    expect(page.get_by_text("0 of 10 items")).to_be_visible()
    world.work()
    expect(page.get_by_role("row", name="Distance to the approved text")).to_contain_text("Better")
    expect(page.locator(".pairing").first.locator(".reading")).to_have_text([DRAFT, BRIEF, BRIEF])
    assert_accessible(page)
    page.set_viewport_size({"width": 390, "height": 800})
    assert_fits_width(page)

    page.get_by_role("link", name="Vote blind").click()
    assert_accessible(page)
    page.locator(".card", has_text=BRIEF).get_by_role("button").click()
    page.get_by_role("link", name="See the results").click()
    expect(page.get_by_role("row", name="Preferred in blind votes")).to_contain_text("Too few to tell")

    button(page, "Save as the new version").click()
    expect(page.get_by_text("3 undecided items are on older versions.")).to_be_visible()
    button(page, "Redo them…").click()
    assert_accessible(page)
    button(page, "Redo 3 items").click()
    expect(page.get_by_text("0 of 3 items")).to_be_visible()
    world.work()
    expect(page.get_by_text("3 items redone.")).to_be_visible()
    assert [Item.objects.get(pk=item.pk).shown.text for item in waiting] == [BRIEF] * 3


def test_try_it_follows_the_forms_inputs_and_streams(world, visit, worker):
    rest = Hang()
    world.models.script("writer", Streamed("Your lamp ", rest, "ships today."))
    page = visit(world.admin, "/pipelines/support/")
    page.get_by_label("Task", exact=True).fill("Answer {{ question }}")
    page.keyboard.press("Tab")
    page.get_by_label("Question", exact=True).fill("When?")
    button(page, "Run").click()
    expect(page.locator(".written")).to_have_text("Your lamp")
    rest.release()
    expect(page.get_by_text("Goes to a person: passed every check")).to_be_visible()
    page.get_by_text("Exact prompt 1").click()
    expect(page.get_by_text("Answer When?").first).to_be_visible()
    assert_accessible(page)
