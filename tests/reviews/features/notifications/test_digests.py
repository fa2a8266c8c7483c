from datetime import timedelta

from django.db import transaction
from django.utils import timezone

from reviews.engine import events, workflow
from reviews.engine.events import notifications
from reviews.engine.workflow import drafting, moves, stuck
from reviews.features.notifications import digests
from reviews.features.webhooks import endpoints
from reviews.models import Event, Item, Step
from reviews.models.notifications import Bookmark, Notification
from tests.support.model_server import Status, too_long


def told(mailbox):
    return sorted((mail.to[0].partition("@")[0], mail.subject.removeprefix("[Redraft] ")) for mail in mailbox)


def bring_in(world, count):
    """Import items whose steps the test takes over."""
    world.apply(pipelines=[{"slug": "gate"}])
    rows = [workflow.Submission(draft=f"Row {number}") for number in range(count)]
    workflow.submit_all(world.submitter, world.team.pipelines.get(slug="gate"), rows, imported=True)
    Step.objects.all().delete()
    return list(Item.objects.filter(imported=True).order_by("id"))


def make_ready(items):
    Item.objects.filter(pk__in=[item.pk for item in items]).update(state="in_review")
    Event.objects.bulk_create(Event(team_id=item.team_id, item=item, type="item.ready") for item in items)


def test_an_import_of_1000_rows_that_takes_fifty_minutes_is_one_message(world, email, room, later):
    assert world.reviewer
    items = bring_in(world, 1000)
    for start in range(0, 1000, 100):
        make_ready(items[start : start + 100])
        later(minutes=5)
    later(hours=5)
    assert told(email) == [("reviewer", "1,000 items are waiting for you")]
    assert "• Row 4 (gate)\n• and 995 more\n\nhttps://redraft.example.com/review/" in email[0].body
    assert [text.splitlines()[0] for text in room()] == ["1,000 items are waiting for review"]


def test_an_import_holds_back_no_single_item_and_is_told_when_it_stalls(world, room, later):
    make_ready(bring_in(world, 3)[:2])
    world.drafted()
    later(minutes=1)
    assert [text.splitlines()[0] for text in room()] == ["1 item is waiting for review"]
    later(minutes=30)
    assert room()[1].startswith("2 items are waiting")


def test_items_that_trickle_in_are_gathered_and_messages_are_spaced(world, room, later):
    for _ in range(8):
        world.drafted()
        later(seconds=20)
    assert [text[:7] for text in room()] == ["6 items"]
    later(minutes=10)
    assert [text[:7] for text in room()] == ["6 items", "2 items"]


def test_only_those_who_may_decide_are_told_and_only_of_what_still_waits(world, email, later):
    assert all([world.admin, world.reviewer, world.colleague, world.viewer, world.outsider])
    world.pipeline("legal", reviewers=["colleague@example.com"])
    world.drafted(pipeline="legal")
    assigned = workflow.assign(world.admin, world.drafted(), to=world.reviewer)
    world.decide(world.drafted())
    later(minutes=1)
    assert told(email) == [("colleague", "1 item is waiting for you"), ("reviewer", "1 item is waiting for you")]
    assert any(f"/items/{assigned.public_id}/" in mail.body for mail in email)


def test_a_person_can_turn_their_email_off_and_on(world, email, later):
    client = world.browser(world.reviewer)
    for topics, count in (([], 0), (["waiting"], 1)):
        client.post("/settings/notifications/", {"email-topics": topics})
        world.drafted()
        later(minutes=11)
        assert len(email) == count


def test_overdue_items_are_told_once(world, email, later):
    world.pipeline(due_minutes=5)
    world.drafted()
    later(minutes=6)
    assert world.reviewer
    workflow.mark_overdue()
    later(minutes=1)
    later(hours=1)
    assert told(email) == [("reviewer", "1 item is overdue")]


def test_admins_hear_of_faults(world, email, later):
    assert all([world.admin, world.reviewer])
    world.models.script("writer", too_long())
    failed = world.drafted()
    events.record("item.false_claim", failed, revision=1)
    world.models.script("writer", Status(401))
    world.drafted()
    later(minutes=1)
    assert told(email) == [("admin", "2 faults need attention"), ("admin", "The provider “local” is paused")]
    assert all(part in email[0].body for part in ("1 item failed: Where is my lamp?", "claim proved false in 1 item"))


def test_an_endpoint_that_redraft_disables_is_named_without_its_path(world, email, receiver, later):
    by_hand = world.hook(receiver, url=f"{receiver.url}/other")
    endpoints.disable(by_hand, "Maintenance.", actor=world.admin.user)
    world.hook(receiver, url=f"{receiver.url}?token=s3cret")
    receiver.status = 410
    world.work(world.decide(world.drafted()))
    later(minutes=1)
    assert told(email) == [("admin", f"The webhook endpoint at {by_hand.host} is disabled")]
    assert ("410 Gone" in email[0].body, "s3cret" in email[0].body) == (True, False)


def test_a_fault_that_is_over_is_not_told(world, room, later):
    item = world.submit()
    with transaction.atomic():
        drafting.fail(moves.lock(item.pk), "No answer.")
    workflow.cancel(world.submitter, item)
    later(minutes=1)
    assert room() == []


def test_two_workers_that_find_the_same_news_store_one_message(world, room, later):
    world.drafted()
    later(seconds=0)
    stale = Bookmark.objects.get(stream="waiting")
    later(minutes=1)
    digests._advance(world.team, digests.STREAMS["waiting"], stale, Bookmark.objects.get(stream="waiting").position)
    assert Notification.objects.count() == 1


def test_no_email_is_made_without_a_mail_server_and_old_messages_are_forgotten(world, room, later):
    assert world.reviewer
    world.drafted()
    later(minutes=1)
    notifications.forget_old_messages()
    assert Notification.objects.get().channel
    later(days=8)
    notifications.forget_old_messages()
    assert not Notification.objects.exists()


def test_an_item_that_fell_overdue_while_drafting_is_reported_when_it_reaches_reviewers(world, email, later):
    assert world.reviewer
    assert world.admin
    world.pipeline(due_minutes=1)
    items = [world.submit(), world.submit()]
    Step.objects.update(run_at=timezone.now() + timedelta(minutes=30))
    later(minutes=2)
    workflow.mark_overdue()
    later(minutes=1)
    assert told(email) == [("admin", "2 items are overdue")]
    email.clear()

    later(minutes=30)
    later(minutes=1)
    assert [each for each in told(email) if "overdue" in each[1]] == [("reviewer", "2 items are overdue")]
    assert any("/items/?mark=overdue" in mail.body for mail in email)
    listed = world.browser(world.reviewer).get("/items/?mark=overdue").text
    assert all(item.public_id in listed for item in items)


def test_admins_are_told_once_of_stuck_items_with_the_cause_and_the_way_out(world, email, later):
    assert world.admin
    world.pipeline(reviewers=["gone@example.com"])
    world.drafted()
    world.drafted()
    for _ in range(3):
        stuck.mark_stuck()
        later(minutes=15)
    assert told(email) == [("admin", "2 items are stuck in “Support replies”")]
    assert "Add a reviewer" in email[0].body
