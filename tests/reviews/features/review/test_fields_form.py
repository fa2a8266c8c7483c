"""What the review screen's form makes of a draft's fields."""

import pytest

from tests.support.fields import WRITTEN, use_fields, write_next


def send(world, item, do, *, by=None, more=None, **typed):
    """The form as it was drawn, with some controls changed."""
    browser, url = world.browser(by or world.reviewer), f"/items/{item.public_id}/"
    screen = browser.get(url).context["screen"]
    texts = {field.spec.name: field.editor_text for field in screen.fields} | typed
    form = {"field_name": list(texts), "field_text": list(texts.values()), "comment": "", **(more or {})}
    browser.post(
        f"{url}act/", {"do": do, "revision": screen.draft.number, "known_text": screen.edit_fingerprint, **form}
    )
    return world.work(item)


@pytest.mark.parametrize(
    ("name", "written", "typed", "approved"),
    [
        ("refund", "12", "12", 12),
        ("steps", "Wait", "Wait", ["Wait"]),
        ("subject", 5, "5", "5"),
        ("subject", "Lamp", "Your lamp\r\n", "Your lamp"),
        ("steps", ["a\nb", "  c"], "a b\n  c\nd", ["a\nb", "  c", "d"]),
    ],
)
def test_what_is_typed_in_a_field_is_approved_as_its_type(world, name, written, typed, approved):
    use_fields(world, max_rewrites=0, undo_seconds=0)
    write_next(world, WRITTEN | {name: written})
    item = send(world, world.drafted(), "approve", **{name: typed})
    assert (item.state, item.shown.fields) == ("approved", WRITTEN | {name: approved})


def test_a_saved_reason_is_the_comment_on_the_field_that_is_to_be_redrafted(world):
    use_fields(world, undo_seconds=0, rejection_reasons=["Too stiff"])
    item = world.drafted()
    write_next(world, {"subject": "New", "refund": 11})
    box = {
        "passage_comment": "Write this again.",
        "passage_field": "subject",
        "passage_quote": "",
        "passage_finding": "",
    }
    assert send(world, item, "reject:0", more=box).shown.fields == WRITTEN | {"subject": "New"}


def test_an_older_edit_of_one_field_keeps_a_colleagues_change_to_another(world):
    use_fields(world, undo_seconds=0)
    item = send(world, world.drafted(), "show", subject="Mine")
    send(world, item, "save", by=world.colleague, refund="0")
    assert send(world, item, "approve").shown.fields == WRITTEN | {"subject": "Mine", "refund": 0}


def test_a_rejection_with_an_edit_past_its_limit_says_what_to_do_and_keeps_what_was_typed(world):
    use_fields(world)
    item = world.drafted()
    form = {"do": "reject", "revision": 1, "comment": "Warmer.", "field_name": "subject", "field_text": "Lamp " * 7}
    page = world.browser(world.reviewer).post(f"/items/{item.public_id}/act/", form)
    assert (page.status_code, item.decisions.count()) == (422, 0)
    assert "Your edit goes with the rejection, so mend it first" in page.text
    kept = item.unsent_edits.get()
    assert (kept.comment, "Lamp " * 7 in kept.text) == ("Warmer.", True)
