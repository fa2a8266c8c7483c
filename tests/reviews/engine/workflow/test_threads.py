import pytest

from reviews.core.errors import Conflict, Forbidden
from reviews.engine import workflow
from reviews.models import Item, Step


def states():
    return list(Item.objects.order_by("pk").values_list("state", flat=True))


def test_new_content_replaces_the_open_item_and_the_same_content_is_that_item(world, receiver):
    world.hook(receiver, events=["item.cancelled"])
    first = world.drafted("One", thread="7", assignee="Reviewer@example.com" if world.reviewer else None)
    assert world.submit("One", thread="7") == first
    world.submit("Other", thread="8")
    second = world.drafted("Two", thread="7")
    assert (states(), second.assignee) == (["cancelled", "in_review", "in_review"], world.reviewer.user)
    with pytest.raises(Conflict, match="A newer message"):
        world.decide(first)
    assert [(each["data"]["thread"], each["data"]["superseded_by"]) for each in receiver.payloads] == [
        ("7", second.public_id)
    ]


def test_a_thread_is_of_one_pipeline_and_a_batch_leaves_only_its_last_message(world):
    world.pipeline("other")
    world.submit("One", thread="7", pipeline="other")
    items = [{"pipeline": "support", "thread": 7, "inputs": {"ticket": text}} for text in ("One", "One", "Two")]
    world.api(world.submitter).post("/items/batch", {"items": items})
    assert (states(), Step.objects.count()) == (["drafting", "cancelled", "drafting"], 2)


@pytest.mark.parametrize(
    ("action", "approvals", "then", "state"),
    [
        ("approve", 1, "wait", "approved"),
        ("approve", 1, "undo", "cancelled"),
        ("approve", 2, "wait", "cancelled"),
        ("reject", 1, "wait", "cancelled"),
    ],
)
def test_only_a_last_approval_in_its_undo_window_goes_ahead(world, action, approvals, then, state):
    world.pipeline(approvals=approvals)
    first = world.decide(world.drafted("One", thread="7"), action, "Hm.", undoable=True)
    world.submit("Two", thread="7")
    if then == "undo":
        workflow.undo(world.reviewer, first.pending)
    world.work(hurry=True)
    assert states() == [state, "in_review"]


def test_an_assignee_must_be_able_to_review(world):
    body = {"pipeline": "support", "inputs": {"ticket": "Hi"}, "assignee": world.viewer.user.email}
    assert world.api(world.submitter).post("/items", body).json()["error"]["field"] == "assignee"


@pytest.mark.parametrize("stages", [[], [{"name": "Support"}, {"name": "Legal"}]])
def test_a_new_message_does_not_end_an_escalation(world, stages):
    world.pipeline(stages=stages)
    workflow.escalate(world.reviewer, world.drafted("One", thread="7"), note="A legal threat")
    world.submit("Two", thread="7")
    third = world.drafted("Three", thread="7")
    with pytest.raises(Forbidden, match="escalated"):
        world.decide(third)
    assert "A legal threat" in world.browser(world.admin).get(f"/items/{third.public_id}/").text
    decided = world.decide(third, by=world.admin)
    assert (decided.stage, decided.is_open and decided.escalated) == ("Legal" if stages else "", False)


def test_an_escalation_in_its_undo_window_is_passed_on_too(world):
    world.pipeline(max_rejections=1)
    world.decide(world.drafted("One", thread="7"), "reject", "No.", undoable=True)
    second = world.work(world.submit("Two", thread="7"), hurry=True)
    assert (states(), second.escalated) == (["cancelled", "in_review"], True)
