from playwright.sync_api import expect

from tests.browser.checks import assert_accessible, assert_fits_width
from tests.browser.reviewing import button
from tests.support.routing import Logs, by_status, line


def test_a_flagged_event_goes_from_the_live_view_to_its_approved_webhook(world, visit, receiver):
    logs, attack = Logs(world), line(403, "/admin", "203.0.113.9")
    world.hook(receiver)
    page = visit(world.reviewer, "/routers/")
    assert_accessible(page)
    page.get_by_role("link", name="Server logs").click()
    page.mouse.move(0, 0)
    expect(page.get_by_text("No events yet")).to_be_visible()
    logs.send(line(), line(), attack, attack)
    expect(page.locator(".stat", has_text="By pattern")).to_contain_text("50%")
    assert_accessible(page)

    page.get_by_role("link", name="Flag", exact=True).first.click()
    expect(page.get_by_role("region", name="Router")).to_contain_text("2 events")
    assert_accessible(page)
    logs.send(attack)
    assert not receiver.requests
    button(page, "Approve").click()
    expect(button(page, "Undo")).to_be_visible()
    world.work(hurry=True)
    (payload,) = receiver.payloads
    data = payload["data"]
    assert (payload["type"], data["text"], data["action"]) == ("item.approved", attack, "attack")
    assert data["arguments"] == {"address": "203.0.113.9"}


def test_an_admin_builds_and_tries_a_router_and_corrects_a_route(world, visit):
    world.models.script("fast", by_status)
    page = visit(world.admin, "/routers/-/new/")
    page.locator("#id-name").fill("Web logs")
    page.locator("#id-model").fill("fast")
    first, second = (page.get_by_role("group", name=f"Route {n}") for n in (1, 2))
    first.get_by_label("Name").fill("normal")
    first.get_by_label("Pattern", exact=True).fill('" 200 ')
    first.get_by_label("Action").first.select_option("record")
    page.get_by_role("button", name="Add route").click()
    second.get_by_label("Name").fill("attack")
    page.get_by_label("Lines to try").fill(f"{line()}\n{line(403)}")
    page.get_by_role("button", name="Try").click()
    results = page.get_by_role("region", name="Results")
    expect(results.locator(".tag")).to_have_text(["normal", "attack"])
    assert not world.team.items.exists()
    assert_accessible(page)

    page.get_by_role("button", name="Create router").click()
    page.get_by_label("Type some").fill(line(403))
    page.get_by_role("button", name="Send").click()
    expect(page.get_by_text("1 waiting for the model")).to_be_visible()
    world.work()
    page.set_viewport_size({"width": 390, "height": 800})
    assert_fits_width(page)
    page.get_by_role("link", name=line(403)).click()
    page.get_by_label("The right route").select_option("normal")
    assert_accessible(page)
    page.get_by_role("button", name="Save the route").click()
    expect(page.get_by_text("Event 1 belongs on normal.")).to_be_visible()
    assert world.team.items.get().state == "declined"
