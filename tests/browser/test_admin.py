"""Setting Redraft up, and changing it, in the browser."""

import json
import re

import pytest
from playwright.sync_api import expect

from tests.browser.checks import assert_accessible, assert_fits_width
from tests.support.model_server import fails, passes
from tests.support.processes import PASSWORD, Installation, wait_for


def press(page, name, role="button"):
    page.get_by_role(role, name=name).first.click()


def submit_ticket(page, text):
    page.get_by_label("Ticket").fill(text)
    page.get_by_role("button", name="Submit", exact=True).click()
    expect(page.locator("#approve")).to_be_visible()


@pytest.fixture
def newcomer(chromium, tmp_path):
    """A browser at the link that a real server prints when it starts on an empty database."""
    with Installation(tmp_path) as installation, chromium.new_context(base_url=installation.url) as context:
        page = context.new_page()
        page.goto(installation.serve().expect(r"http://\S+/setup/\S+/")[0])
        yield page


def test_an_admin_goes_from_an_empty_database_to_an_approved_item_and_then_changes_a_critic(newcomer, models):
    def answer(body):
        if "response_format" not in body:
            return "Your lamp ships today."
        if '"subject"' in json.dumps(body["response_format"]):
            return json.dumps({"subject": "Your lamp", "reply": "Your lamp ships today.", "status": "solved"})
        return fails("It blames the customer") if "your own fault" in str(body) else passes()

    page = newcomer
    models.script("small", answer)
    page.get_by_label("Email").fill("admin@example.com")
    page.get_by_label("Password").fill(PASSWORD)
    press(page, "Create admin")

    press(page, "llama.cpp", "link")
    page.get_by_label("Base URL").fill(models.url)
    page.get_by_label("Default model").fill("small")
    press(page, "Save and test")
    expect(page.get_by_text("Works", exact=True)).to_have_count(2)
    press(page, "pick a template", "link")
    press(page, "Support replies", "link")
    press(page, "Create pipeline")
    press(page, "submit an item", "link")
    submit_ticket(page, "Where is my lamp?")
    page.locator("#approve").click()
    expect(page.get_by_role("button", name="Undo")).to_be_visible()

    press(page, "Critics", "link")
    press(page, "Tone", "link")
    page.get_by_label("Instructions").fill("Does it name the courier?")
    page.get_by_label("Note for the history").fill("Customers ask")
    press(page, "Save new version")
    expect(page.get_by_text("Saved “Tone” as version 2")).to_be_visible()
    assert "courier" not in str(models.requests)

    press(page, "Support replies", "link")
    press(page, "New item", "link")
    submit_ticket(page, "Is it on its way?")
    asked = [prompt for prompt in models.prompts("small") if "Does it name the courier?" in prompt]
    assert {"Is it on its way?" in prompt for prompt in asked} == {True}

    def approved():
        page.goto("/items/?state=approved")
        return page.get_by_text("Where is my lamp?").count()

    wait_for(approved, "the undo window to end")


def test_rules_are_built_and_tried_without_leaving_the_page(world, visit):
    page = visit(world.admin, "/critics/house-rules/")
    page.get_by_text("Add to rules").click()
    press(page, "Most words")
    expect(page.get_by_label("Most words", exact=True)).to_be_focused()
    page.keyboard.type("3")
    page.get_by_label("Draft", exact=True).fill("We guarantee that it comes.")
    press(page, "Run")
    expect(page.get_by_text("Waiting for a worker")).to_be_visible()
    world.work()
    expect(page.locator(".trial .finding")).to_have_text([re.compile("guarantee"), re.compile("the limit is 3")])
    assert_accessible(page)
    page.get_by_label("Most words", exact=True).press("Enter")
    expect(page.get_by_text("as version 2")).to_be_visible()
    assert len(world.team.critics.get(slug="house-rules").version.spec.rules) == 2


def test_the_preview_follows_the_form_and_a_browsers_line_breaks_make_no_version(world, visit):
    world.pipeline(system="\nOne\r\nTwo\n", description="Two\nlines", references=[{"title": "A", "text": "a\rb"}])
    page = visit(world.admin, "/pipelines/support/", viewport={"width": 390, "height": 800})
    press(page, "Save new version")
    expect(page.get_by_text("Nothing has changed")).to_be_visible()
    for section in ("Rewrites", "Writer"):
        page.get_by_role("heading", name=section, exact=True).click()
    page.get_by_label("Most rewrites").fill("5")
    page.get_by_label("With tools").check()
    expect(page.get_by_text("in 54 calls")).to_be_visible()
    expect(page.get_by_text("More than three rewrites")).to_be_visible()
    assert_fits_width(page)
    assert_accessible(page)
