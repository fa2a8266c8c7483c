import pytest

from reviews.core.errors import Forbidden, Invalid
from reviews.engine import workflow
from reviews.engine.workflow import notes
from reviews.models import User, WebhookDelivery
from reviews.models.notifications import Notification

SECRET = "Zebediah"


def press(world, member, item, do, **data):
    return world.browser(member).post(f"/items/{item.public_id}/act/", {"do": do, "revision": 1, **data}, follow=True)


def test_no_model_webhook_export_or_key_gets_a_note(world, receiver, command):
    world.hook(receiver, events=["item.approved", "item.rejected", "item.ready"])
    item = world.drafted()
    notes.add(world.reviewer, item, f"{SECRET} again", quote="lamp")
    workflow.assign(world.admin, item, to=world.reviewer, note=SECRET)
    world.work(world.decide(world.work(world.decide(item, "reject", "Warmer."))))
    api = world.api(world.admin)
    seen = [world.models.requests_to("writer"), world.models.requests_to("judge"), command("export").out]
    seen += [api.get(path).text for path in (f"/items/{item.public_id}", f"/items/{item.public_id}/record", "/events")]
    assert SECRET not in str([*seen, *WebhookDelivery.objects.values_list("body")])
    assert SECRET in world.browser(world.viewer).get(f"/items/{item.public_id}/").text


@pytest.mark.parametrize(
    ("text", "told"),
    [
        ("@colleague, see this", ["colleague"]),
        ("Ask @Colleague@example.com.", ["colleague"]),
        ("@ann lee and @admin", ["admin", "colleague"]),
        ("@Ann", ["admin", "colleague"]),
        ("Write to me@admin or @admins, or @outsider, or @reviewer", []),
    ],
)
def test_a_mention_is_an_address_or_a_name(world, text, told):
    User.objects.filter(pk=world.colleague.user_id).update(name="Ann Lee")
    User.objects.filter(pk=world.admin.user_id).update(name="Ann Roy")
    assert world.outsider
    assert (
        sorted(each.user.email.partition("@")[0] for each in notes.add(world.reviewer, world.drafted(), text)) == told
    )


def test_a_mention_and_a_reply_are_told_by_email_and_in_the_queue_until_they_are_read(world, settings, mailoutbox):
    settings.REDRAFT_URL = "http://testserver"
    settings.EMAIL_URL, item, browser = "smtp://127.0.0.1", world.drafted(), world.browser(world.colleague)
    press(world, world.reviewer, item, "note", say_note="<b>Look</b> @colleague")
    assert item.public_id in browser.get("/items/", {"mark": "notes"}).text
    assert "&lt;b&gt;Look" in browser.get(f"/items/{item.public_id}/").text
    assert not notes.unread(world.colleague).exists()
    first = item.notes.get().public_id
    press(world, world.reviewer, item, f"resolve:{first}")
    assert item.notes.get().resolved_by == world.reviewer.user
    press(world, world.colleague, item, f"note:{first}", **{f"say_{first}": "Seen."})
    world.work()
    assert [each.to for each in mailoutbox] == [["colleague@example.com"], ["reviewer@example.com"]]
    assert not Notification.objects.exclude(channel=None).exists()
    assert (item.notes.first().resolved_by, world.work(item).state, item.decisions.count()) == (None, "in_review", 0)
    assert f"/items/{item.public_id}/" in mailoutbox[0].body
    workflow.cancel(world.admin, item)
    assert "1 note for you" in world.browser(world.reviewer).get("/review/").text


def test_a_refused_note_changes_nothing_and_stays_in_its_box(world):
    item = world.drafted()
    with pytest.raises(Forbidden):
        notes.add(world.viewer, item, "Hello")
    with pytest.raises(Invalid):
        workflow.assign(world.admin, item, to=world.reviewer, note="x" * 20_001)
    assert "y" * 20_001 in press(world, world.reviewer, item, "note", say_note="y" * 20_001).text
    assert (item.notes.count(), world.work(item).assignee) == (0, None)
