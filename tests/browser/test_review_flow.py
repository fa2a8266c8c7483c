"""Deciding, from the keyboard and with other reviewers about."""

import pytest
from playwright.sync_api import expect

from reviews.models import Decision, Item
from reviews.models.review import FindingMark
from tests.browser.reviewing import button, decide, from_menu, pulse, select, shows
from tests.support import showcase
from tests.support.model_server import fails, passes, prompt_of, too_long
from tests.support.processes import wait_for


@pytest.fixture(autouse=True)
def _time_to_undo(world):
    world.pipeline(undo_seconds=300)


def test_from_a_new_item_through_critics_and_a_rejection_to_a_signed_webhook(world, visit, receiver):
    world.hook(receiver)
    world.models.script("writer", "Lamp ships.", "Hello, your lamp ships soon.", "Hello, your lamp ships on Monday.")
    world.models.script("judge", fails("Too curt.", "Lamp ships."), passes())
    page = visit(world.reviewer, "/items/new/?pipeline=support")
    page.get_by_label("Ticket").fill("Where is my lamp?")
    page.get_by_label("Ticket").evaluate("field => field.form.requestSubmit()")
    shows(page, "Where is my lamp?")
    world.work()
    expect(page.locator("article")).to_have_text("Hello, your lamp ships soon.")

    page.keyboard.press("r")
    page.keyboard.type("Name the day.")
    decide(page, "Control+Enter")
    expect(button(page, "Undo")).to_be_visible()
    world.work(hurry=True)
    expect(page.get_by_text("Back after your comments")).to_be_visible()
    assert any("Name the day." in prompt_of(body) for body in world.models.requests if body["model"] == "writer")

    decide(page)
    expect(button(page, "Undo")).to_be_visible()
    world.work(hurry=True)
    expect(page.get_by_text("Delivered to 127.0.0.1")).to_be_visible()
    (payload,) = receiver.payloads
    assert (payload["data"]["text"], payload["data"]["revision"]) == ("Hello, your lamp ships on Monday.", 3)
    page.keyboard.press("h")
    for told in ("Too curt.", "Name the day.", "answered 200", "Submitted"):
        expect(page.locator(".timeline")).to_contain_text(told)
    page.get_by_text("Prompt for the writer").last.click()
    expect(page.locator(".timeline")).to_contain_text("Reply to this ticket: Where is my lamp?")


def test_one_key_is_one_request_and_a_held_key_or_double_click_decides_once(world, visit):
    for title in ("One", "Two", "Three", "Four"):
        world.drafted(title)
    page, requests = visit(world.reviewer), []
    page.on("request", lambda request: "/pulse/" in request.url or requests.append(request.url))
    page.keyboard.down("a")
    shows(page, "Two")
    expect(button(page, "Approve")).to_be_enabled()
    assert len([url for url in requests if "/static/" not in url]) == 1
    page.keyboard.down("a")
    page.keyboard.up("a")
    page.keyboard.press("Control+a")
    page.keyboard.press("s")
    shows(page, "Three")

    expect(button(page, "Approve")).to_be_enabled()
    button(page, "Approve").focus()
    page.keyboard.down("Enter")
    shows(page, "Four")
    expect(button(page, "Approve")).to_be_enabled()
    page.keyboard.down("Enter")
    page.keyboard.up("Enter")
    button(page, "Approve").dispatch_event("click", {"detail": 2})
    page.keyboard.press("?")
    page.keyboard.press("a")
    page.keyboard.press("Escape")
    page.keyboard.press("r")
    page.keyboard.type("a use case")
    expect(page.locator("#comment")).to_have_value("a use case")
    pulse(page)
    assert [decision.item.title for decision in Decision.objects.all()] == ["One", "Three"]


def test_an_undone_decision_sends_nothing_and_gives_the_comments_back(world, visit, receiver):
    world.hook(receiver, events=["item.approved", "item.rejected"])
    item = world.drafted("One")
    world.drafted("Two")
    page = visit(world.reviewer)
    page.keyboard.press("a")
    shows(page, "Two")
    page.keyboard.press("u")
    shows(page, "One")
    page.keyboard.press("r")
    page.keyboard.type("Shorter.")
    decide(page, "Control+Enter")
    shows(page, "Two")
    page.keyboard.press("u")
    expect(page.locator("#comment")).to_have_value("Shorter.")
    assert (world.work(item, hurry=True).state, receiver.requests) == ("in_review", [])
    assert Item.objects.get(title="Two").claimed_by is None


def test_reviewers_get_different_items_and_one_who_leaves_frees_theirs(world, visit):
    first = world.drafted("One")
    world.drafted("Two")
    world.drafted("Three")
    pages = [visit(member) for member in (world.reviewer, world.colleague, world.admin)]
    assert [page.locator("h1").inner_text() for page in pages] == ["One", "Two", "Three"]
    waiting = pages[2]
    waiting.goto(f"/items/{first.public_id}/")
    expect(waiting.get_by_text("reviewer@example.com is reviewing this")).to_be_visible()

    until = Item.objects.get(pk=first.pk).claimed_until
    pulse(pages[0])
    assert Item.objects.get(pk=first.pk).claimed_until > until
    wait_for(lambda: Item.objects.get(title="Three").claimed_by is None, "the claim to end")


def test_the_empty_queue_says_why_and_wakes_when_work_arrives(world, visit):
    world.submit("One")
    page = visit(world.reviewer)
    expect(page.locator(".causes")).to_contain_text("1 being drafted")
    world.work()
    shows(page, "One")
    page.keyboard.press("s")
    button(page, "Bring them back").click()
    shows(page, "One")
    decide(page)
    shows(page, "All caught up")
    page.keyboard.press("u")
    shows(page, "One")


def test_quotes_findings_and_saved_reasons_reach_the_writer_and_are_recorded(world, visit):
    showcase.set_up(world, undo_seconds=0)
    item = showcase.redrafted(world)
    page = visit(world.reviewer)
    expect(page.locator("mark")).to_have_text([showcase.PROMISE, showcase.STIFF])
    select(page, "take it up with your bank")
    button(page, "Comment").click()
    page.keyboard.type("We cannot do that.")
    button(page, "Not a problem").last.click()
    expect(page.locator("mark")).to_have_text([showcase.PROMISE])
    button(page, "Use as my comment").click()
    expect(page.locator(".passage-comment")).to_have_count(2)
    button(page, "Too long").click()
    shows(page, "Drafts are on their way")

    world.work(item)
    prompt = prompt_of([body for body in world.models.requests if body["model"] == "writer"][-1])
    comments = Decision.objects.last().comments.all()
    assert [comment.quote for comment in comments] == ["take it up with your bank", showcase.PROMISE, ""]
    assert (comments[0].text, comments[2].text) == ("We cannot do that.", "Too long")
    assert all(comment.text in prompt for comment in comments)
    assert prompt.count("take it up with your bank") == 2
    assert dict(FindingMark.objects.values_list("critic", "verdict")) == {"tone": "dismissed", "policy": "adopted"}


def test_any_two_drafts_are_compared_and_an_earlier_one_is_restored(world, visit):
    world.models.script("writer", "我们周四发货。", "我们周五发货。", "سيصل الطلب غدا")
    item = world.drafted()
    for _ in range(2):
        item = world.work(world.decide(item, "reject", "Another day."))
    page = visit(world.reviewer)
    page.get_by_role("link", name="Changes since you looked").click()
    expect(page.locator("ins")).to_have_text("سيصل الطلب غدا")
    page.get_by_label("From", exact=True).select_option("1")
    expect(page.locator("del")).to_have_text("我们周四发货。")
    page.get_by_label("to", exact=True).select_option("2")
    expect(page.locator("del, ins")).to_have_text(["四", "五"])
    page.get_by_role("link", name="History").click()
    button(page, "Restore draft 1").click()
    expect(page.get_by_role("link", name="Draft 4")).to_be_visible()
    expect(page.locator("article")).to_have_text("我们周四发货。")


def test_items_are_assigned_escalated_declined_and_cancelled_from_the_menu(world, visit):
    for title in ("One", "Two", "Three", "Four"):
        world.drafted(title)
    colleague, page = world.colleague, visit(world.reviewer)
    from_menu(page, "Assign…")
    page.get_by_label("Reviewer").select_option(label=colleague.user.email)
    button(page, "Assign").click()
    shows(page, "Two")
    from_menu(page, "Escalate to the admins…")
    page.keyboard.type("A legal threat.")
    page.keyboard.press("Control+Enter")
    shows(page, "Three")
    from_menu(page, "Decline…")
    page.keyboard.type("Spam.")
    button(page, "Decline").click()
    shows(page, "Four")
    from_menu(page, "Cancel the item")
    page.get_by_role("dialog").get_by_role("button", name="Cancel the item").click()
    expect(page.locator(".causes")).to_contain_text("2 waiting for someone else")

    world.work(hurry=True)
    assert list(Item.objects.order_by("id").values_list("state", "assignee", "escalated")) == [
        ("in_review", colleague.user_id, False),
        ("in_review", None, True),
        ("declined", None, False),
        ("cancelled", None, False),
    ]
    expect(visit(world.admin).get_by_text("A legal threat.")).to_be_visible()


def test_a_second_approval_comes_from_another_person_and_many_rejections_escalate(world, visit):
    world.pipeline(approvals=2, undo_seconds=0, max_rejections=1, rejection_reasons=["Wrong"])
    item = world.drafted("One")
    first = visit(world.reviewer)
    first.keyboard.press("a")
    expect(first.locator(".causes")).to_contain_text("1 waiting for someone else")
    second = visit(world.colleague)
    expect(second.get_by_text("1 of 2 approvals")).to_be_visible()
    button(second, "Wrong").click()
    shows(second, "Nothing for you right now")
    second.goto(f"/items/{item.public_id}/")
    expect(second.get_by_text("Rejected too often")).to_be_visible()
    expect(button(second, "Approve")).to_have_count(0)


def test_a_failed_item_is_written_by_hand_and_approved(world, visit, receiver):
    world.hook(receiver)
    world.models.script("writer", too_long())
    item = world.drafted()
    page = visit(world.reviewer, f"/items/{item.public_id}/")
    page.get_by_role("link", name="Write it myself").click()
    page.keyboard.type("It ships today.")
    page.keyboard.press("Control+Enter")
    expect(button(page, "Undo")).to_be_visible()
    world.work(hurry=True)
    assert [payload["data"]["text"] for payload in receiver.payloads] == ["It ships today."]


def test_approving_and_rejecting_work_without_javascript(world, visit):
    world.drafted("One", draft="\nStarts with a line break\r\nand ends with one\n")
    world.drafted("Two")
    page = visit(world.reviewer, java_script_enabled=False)
    page.allowed.append("422")
    button(page, "Approve").click()
    shows(page, "Two")
    button(page, "Reject and redraft").click()
    expect(page.get_by_text("a rejection needs a comment")).to_be_visible()
    page.get_by_label("What should change?").fill("Shorter.")
    button(page, "Reject and redraft").click()
    shows(page, "All caught up")
    decided = [(decision.action, decision.result.number) for decision in Decision.objects.all()]
    assert decided == [("approve", 1), ("reject", 1)]
