"""Drafts with fields: editing, locking, redrafting one, and a sheet's round trip."""

import io

import openpyxl
import pytest
from playwright.sync_api import expect

from reviews.models import Item
from tests.browser.checks import assert_accessible, assert_fits_width
from tests.browser.reviewing import button, decide, select
from tests.support.fields import WRITTEN, use_fields, write_next
from tests.support.model_server import fails, passes

WIDTHS = pytest.mark.parametrize(
    "viewport", [{"width": 1366, "height": 768}, {"width": 390, "height": 844}], ids=["desk", "phone"]
)


@pytest.fixture
def item(world):
    use_fields(world, undo_seconds=0)
    return world.drafted()


def field(page, title):
    return page.get_by_role("region", name=title, exact=True)


def box(page, title):
    return page.locator("#field-editor").get_by_label(title, exact=True)


def by_key(page, title, name):
    """Press one of a field's tools without a pointer."""
    field(page, title).locator(".tools").get_by_text(name, exact=True).press("Enter")


def approved(page, item):
    expect(page.locator("#said")).to_contain_text("approved")
    return Item.objects.get(pk=item.pk, state="approved").shown.fields


def looks_right(page):
    assert_accessible(page)
    assert_fits_width(page)


@WIDTHS
def test_every_type_is_edited_by_keyboard(world, visit, item, viewport):
    page = visit(world.reviewer, viewport=viewport)
    looks_right(page)
    by_key(page, "Subject", "Edit")
    page.keyboard.type(" is coming")
    expect(page.locator("#field-editor .counter").first).to_have_text("19 of 30")
    box(page, "Steps, entry 2").press("End")
    page.keyboard.press("Enter")
    page.keyboard.type("Smile")
    page.keyboard.press("Alt+ArrowUp")
    page.keyboard.press("Alt+ArrowUp")
    box(page, "Refund").fill("20.50")
    box(page, "Status").press("s")
    looks_right(page)
    page.keyboard.press("Control+Enter")
    edits = {
        "subject": "Your lamp is coming",
        "steps": ["Smile", *WRITTEN["steps"]],
        "refund": 20.5,
        "status": "solved",
    }
    assert approved(page, item) == WRITTEN | edits


def test_a_click_edits_at_that_place_and_a_wrong_value_is_kept_but_not_approved(world, visit, item):
    page = visit(world.reviewer)
    page.allowed.append("422")
    field(page, "Refund").get_by_text("49", exact=True).first.click()
    expect(box(page, "Refund")).to_be_focused()
    with page.expect_response("**/autosave/"):
        box(page, "Refund").fill("1,5")
    page.reload()
    expect(box(page, "Refund")).to_have_value("1,5")
    expect(page.locator("#field-editor")).to_contain_text("Refund must be a number")
    box(page, "Refund").press("Control+Enter")
    expect(page.get_by_role("alert").filter(has_text="Refund must be a number")).to_be_visible()
    assert not item.decisions.exists()
    box(page, "Refund").fill("1.5")
    decide(page, "Control+Enter")
    assert approved(page, item) == WRITTEN | {"refund": 1.5}


def test_a_draft_with_a_wrong_value_offers_an_edit_and_no_approval(world, visit):
    use_fields(world, max_rewrites=0, undo_seconds=0)
    write_next(world, WRITTEN | {"refund": "some"})
    item = world.drafted()
    page = visit(world.reviewer)
    expect(button(page, "Approve anyway")).to_have_count(0)
    button(page, "Edit to approve").click()
    box(page, "Refund").fill("5")
    button(page, "Approve my edit").click()
    assert approved(page, item) == WRITTEN | {"refund": 5}


@WIDTHS
def test_one_field_is_redrafted_and_a_locked_one_outlasts_a_whole_redraft(world, visit, item, worker, viewport):
    other = {"subject": "New", "reply": "New.", "steps": ["New"], "refund": 1, "status": "solved"}
    write_next(world, other)
    page = visit(world.reviewer, viewport=viewport)
    by_key(page, "Subject", "Redraft this field")
    expect(page.locator("[name=passage_comment]")).to_be_focused()
    page.keyboard.type("Plainer.")
    looks_right(page)
    page.keyboard.press("Control+Shift+Enter")
    expect(page.locator("#kept")).to_contain_text("identical to draft 1")
    assert Item.objects.get(pk=item.pk).shown.fields == WRITTEN | {"subject": "New"}
    looks_right(page)

    page.get_by_role("link", exact=True, name="Draft 2").press("Enter")
    by_key(page, "Refund", "Lock")
    expect(field(page, "Refund")).to_contain_text("Locked")
    decide(page, "r")
    page.keyboard.type("Warmer.")
    page.keyboard.press("Control+Shift+Enter")
    expect(page.get_by_role("link", exact=True, name="Draft 3")).to_be_visible()
    decide(page)
    assert approved(page, item) == other | {"refund": 49}


def test_a_passage_of_a_field_takes_a_comment_a_rewrite_and_a_fix(world, visit, item, worker):
    write_next(world, "It ships soon.", "Wait")
    world.models.script("judge", fails("Too formal.", quote="Best regards", replacement="Bye"), passes())
    page = visit(world.reviewer)
    select(page, "Friday", within="#pane-draft")
    page.keyboard.press("c")
    page.keyboard.type("No date.")
    page.keyboard.press("Control+Shift+Enter")
    page.get_by_role("link", exact=True, name="Draft 2").click()
    expect(field(page, "Reply")).to_contain_text("Too formal.")
    page.keyboard.press("f")
    expect(field(page, "Reply").locator(".prose")).to_contain_text("soon. Bye")
    select(page, "the van", within="#pane-draft")
    page.keyboard.press("w")
    page.keyboard.press("1")
    page.get_by_role("button", name="Accept").click()
    expect(field(page, "Steps").get_by_role("listitem")).to_have_text(["Keep the box", "Wait"])
    decide(page)
    edits = {"reply": "We are **sorry**. It ships soon. Bye", "steps": ["Keep the box", "Wait"]}
    assert approved(page, item) == WRITTEN | edits


def test_a_field_is_copied_and_a_column_keeps_its_width(world, visit, item):
    page = visit(world.reviewer, permissions=["clipboard-read", "clipboard-write"])
    by_key(page, "Reply", "Copy")
    assert page.evaluate("navigator.clipboard.readText()") == WRITTEN["reply"]
    left_edge = lambda: page.locator("#pane-draft").bounding_box()["x"]  # noqa: E731
    before = left_edge()
    for _ in range(3):
        page.get_by_role("separator").first.press("ArrowRight")
    wider = left_edge()
    page.reload()
    assert left_edge() == wider > before


@WIDTHS
def test_a_sheet_is_imported_approved_in_the_table_and_downloaded(world, visit, viewport):
    use_fields(world, undo_seconds=60)
    page = visit(world.reviewer, "/items/import/", viewport=viewport)
    sheet = b"SKU,Ticket\n007,Lamp\n008,Desk\n009,Chair\n"
    page.get_by_label("File").set_input_files({"name": "shop.csv", "mimeType": "text/csv", "buffer": sheet})
    button(page, "Upload and preview").press("Enter")
    page.locator("[name=first]").fill("2")
    page.get_by_role("button", name="Import").press("Enter")
    expect(page.get_by_text("0 of 3 approved")).to_be_visible()
    world.work()
    expect(page.get_by_text("1 not started")).to_be_visible()
    looks_right(page)
    progress = page.url
    page.get_by_role("link", name="Review them as a table").press("Enter")
    expect(page.get_by_role("cell", name="Wait for the van")).to_have_count(2)
    looks_right(page)
    page.get_by_label("Select Lamp").press("Space")
    page.get_by_role("button", name="Approve").press("Enter")
    expect(page.get_by_role("heading", name="1 approved")).to_be_visible()
    world.work(hurry=True)
    page.goto(progress)
    with page.expect_download() as download:
        page.get_by_role("link", name="Download for Excel").press("Enter")
    rows = list(openpyxl.load_workbook(io.BytesIO(download.value.path().read_bytes())).active.values)
    assert [(row[0], row[2], row[-1]) for row in rows] == [
        ("SKU", "subject", "state"),
        ("007", "Your lamp", "approved"),
        ("008", None, "in_review"),
        ("009", None, "not_started"),
    ]


def test_an_admin_adds_and_orders_fields_with_no_json(world, visit):
    page = visit(world.admin, "/pipelines/support/")
    page.get_by_role("heading", name="Fields", exact=True).click()
    section = page.locator("#id-fields")
    for number, (name, kind) in enumerate([("status", "Choice"), ("subject", "Text")]):
        section.get_by_role("button", name="Add").click()
        section.get_by_label("Name", exact=True).nth(number).fill(name)
        section.get_by_label("Type", exact=True).nth(number).select_option(label=kind)
    section.get_by_label("Choices").first.fill("open\nsolved")
    section.get_by_role("button", name="Move up").last.click()
    expect(section.get_by_label("Name", exact=True).first).to_have_value("subject")
    assert_accessible(page)
    button(page, "Save new version").click()
    expect(page.get_by_text("version 2").first).to_be_visible()
    saved = world.team.pipelines.get().current.spec.fields
    assert [(each.name, each.choices) for each in saved] == [("subject", ()), ("status", ("open", "solved"))]
