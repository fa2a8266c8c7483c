from datetime import timedelta

import time_machine
from django.utils import timezone

from reviews.engine import workflow
from reviews.engine.workflow import claims, review_queue
from reviews.engine.workflow.review_queue import Queue
from reviews.models import Item


def later(**span):
    return time_machine.travel(timezone.now() + timedelta(**span))


def next_for(member):
    return Queue(member).claim_next()


def test_priority_goes_first_then_due_time_then_age(world):
    world.pipeline("soon", due_minutes=5)
    world.pipeline("sometime", due_minutes=500)
    old, young = world.drafted(), world.drafted()
    sometime, soon = world.drafted(pipeline="sometime"), world.drafted(pipeline="soon")
    urgent = world.drafted(priority=1)
    assert [next_for(world.member(f"person{n}")) for n in range(6)] == [urgent, soon, sometime, old, young, None]


def test_a_claim_is_kept_over_more_urgent_work_and_lapses_unless_renewed(world):
    item = world.drafted()
    assert next_for(world.reviewer) == item
    urgent = world.drafted(priority=5)
    with later(seconds=60):
        assert next_for(world.reviewer) == item
    world.decide(urgent)
    with later(seconds=120):
        assert next_for(world.colleague) is None
    with later(seconds=160):
        assert next_for(world.colleague) == item


def test_closing_a_page_does_not_release_the_claim_that_its_reload_renewed(world):
    item, client = world.drafted(), world.browser(world.reviewer)
    first, second = next_for(world.reviewer).claimed_until, next_for(world.reviewer).claimed_until
    for claim, holder in ((first, world.reviewer.user), ("nonsense", world.reviewer.user), (second, None)):
        client.post(f"/items/{item.public_id}/leave/", {"claim": str(claim)})
        assert claims.holder(Item.objects.get()) == holder


def test_a_redraft_goes_first_to_who_rejected_it_and_to_others_after_a_while(world):
    item = world.work(world.decide(world.drafted(), "reject", "Shorter."))
    assert next_for(world.colleague) is None
    with later(minutes=6):
        assert Queue(world.colleague).available().get() == item
    world.drafted(priority=9)
    assert next_for(world.reviewer) == item


def test_a_skipped_item_goes_to_others_and_comes_back_on_request(world):
    item = world.work(world.decide(world.drafted(), "reject", "Shorter."))
    review_queue.skip(world.reviewer, next_for(world.reviewer))
    assert next_for(world.reviewer) is None
    assert Queue(world.colleague).available().get() == item
    review_queue.bring_back_skipped(world.reviewer)
    assert next_for(world.reviewer) == item


def test_an_approved_draft_leaves_its_approvers_queue_until_it_is_edited(world):
    world.pipeline(approvals=2)
    item = world.decide(world.drafted())
    assert next_for(world.reviewer) is None
    assert Queue(world.colleague).available().get() == item
    world.decide(item, by=world.colleague, text="Another text.")
    assert next_for(world.reviewer) == item


def test_an_empty_queue_says_why(world):
    world.pipeline("blog")
    world.drafted(pipeline="blog", priority=-1)
    _held, skipped, assigned = (world.drafted() for _ in range(3))
    next_for(world.colleague)
    review_queue.skip(world.reviewer, skipped)
    workflow.assign(world.admin, assigned, to=world.admin)
    world.submit()
    page = world.browser(world.reviewer).get("/review/?pipeline=support").text
    for cause in ("being drafted", "skipped by you", "held by other", "waiting for someone", "waiting in other"):
        assert f"<b>1</b> {cause}" in page


def test_a_long_queue_is_counted_again_after_a_few_seconds(world, monkeypatch):
    monkeypatch.setattr(review_queue, "LONG_QUEUE", 2)
    counts = []
    with time_machine.travel(timezone.now(), tick=False) as clock:
        for _ in range(3):
            world.drafted()
            counts.append(Queue(world.reviewer).summary().waiting)
        clock.shift(review_queue.RECOUNT_SECONDS + 1)
        counts.append(Queue(world.reviewer).summary().waiting)
    assert counts == [1, 2, 2, 3]
