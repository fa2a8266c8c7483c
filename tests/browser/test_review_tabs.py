"""One person with an item open twice loses nothing that they typed in either place."""

import pytest
from playwright.sync_api import expect

from reviews.models import Decision
from reviews.models.review import UnsentEdit
from tests.browser.reviewing import button, pulse, shows
from tests.support.world import DRAFT

FROM_PHONE = f"From my phone. {DRAFT}"


def type_and_save(page, keys):
    page.keyboard.type(keys)
    expect(page.locator("#saved")).to_have_text("Your edit is saved")


@pytest.fixture
def item(world):
    return world.drafted()


@pytest.fixture
def desktop(world, visit, item):
    return visit(world.reviewer)


@pytest.fixture
def phone(world, visit, item, desktop):
    return visit(world.reviewer, f"/items/{item.public_id}/")


def test_a_comment_and_a_skip_in_an_older_tab_leave_a_newer_edit_alone(desktop, phone):
    type_and_save(phone, "eFrom my phone. ")
    pulse(desktop)
    expect(desktop.locator("#live-notice")).to_contain_text("in another tab or on another device")
    type_and_save(desktop, "rToo stiff")
    button(desktop, "Skip").click()
    expect(desktop.locator("#said")).to_contain_text("skipped")
    phone.reload()
    expect(phone.locator("#editor")).to_have_value(FROM_PHONE)
    expect(phone.locator("#comment")).to_have_value("Too stiff")
    assert UnsentEdit.objects.get().set_aside == []


def test_an_edit_that_was_continued_elsewhere_is_not_put_back_by_the_first_tab(desktop, phone):
    type_and_save(desktop, "eBegun. ")
    phone.reload()
    type_and_save(phone, " Finished.")
    button(desktop, "Skip").click()
    expect(desktop.locator("#said")).to_contain_text("skipped")
    edit = UnsentEdit.objects.get()
    assert (edit.text, edit.set_aside) == (f"Begun. {DRAFT} Finished.", [])


def test_a_decision_in_an_older_tab_keeps_the_edit_that_it_never_showed(desktop, phone):
    type_and_save(phone, "eFrom my phone. ")
    desktop.keyboard.press("a")
    shows(desktop, "All caught up")
    assert Decision.objects.get().result.text == DRAFT
    phone.reload()
    expect(phone.locator("#unsent")).to_contain_text(FROM_PHONE)


@pytest.mark.parametrize(("opens", "box"), [("e", "#editor"), ("r", "#comment")])
def test_text_typed_in_both_is_all_kept(desktop, phone, opens, box):
    type_and_save(phone, f"{opens}From my phone. ")
    type_and_save(desktop, f"{opens}From my desk. ")
    expect(desktop.locator("#set-aside")).to_contain_text("From my phone.")
    desktop.locator("#set-aside").get_by_role("button", name="Discard").click()
    desktop.get_by_role("dialog").get_by_role("button", name="Discard").click()
    expect(desktop.locator("#set-aside")).to_be_hidden()
    assert desktop.locator(box).input_value().startswith("From my desk.")


def test_a_page_whose_save_got_no_answer_is_in_no_conflict_with_itself(world, item):
    client = world.browser(world.reviewer)
    for text in ("One", "One two", DRAFT, "Three"):
        form = {"revision": 1, "opened": item.created_at.isoformat(), "known_text": "", "text": text}
        client.post(f"/items/{item.public_id}/autosave/", form)
    edit = UnsentEdit.objects.get()
    assert (edit.text, edit.set_aside) == ("Three", [])
