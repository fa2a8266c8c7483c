from datetime import timedelta

import pytest
from django.utils import timezone

from reviews.models import Critique, Decision, Item, Reason


@pytest.fixture
def client(world):
    return world.browser(world.reviewer)


def bulk(client, action, *items, **fields):
    selected = [f"{item.public_id}:{item.shown.number if item.shown else 0}" for item in items]
    return client.post("/items/bulk/", {"action": action, "selected": selected, **fields}, follow=True)


def results(page):
    return {result["title"]: (result["done"], result["message"]) for result in page.context["outcome"]["results"]}


def undo(client, page):
    decisions = [result["undo"] for result in page.context["outcome"]["results"]]
    return client.post("/items/bulk/undo/", {"decision": decisions}, follow=True)


def states():
    return list(Item.objects.order_by("id").values_list("state", flat=True))


def test_approvals_wait_out_the_undo_window_and_then_are_delivered(world, client, receiver):
    world.hook(receiver)
    page = bulk(client, "approve", world.drafted("a"), world.drafted("b"))
    assert results(page) == {"a": (True, "Approved."), "b": (True, "Approved.")}
    assert "Being approved" in page.text
    assert (states(), receiver.requests) == (["in_review"] * 2, [])
    world.work(hurry=True)
    assert (states(), len(receiver.requests)) == (["approved"] * 2, 2)
    assert set(results(undo(client, page)).values()) == {(False, "Too late: the decision has taken effect.")}


def test_undone_approvals_send_nothing_and_only_their_maker_undoes_them(world, client, receiver):
    world.hook(receiver)
    page = bulk(client, "approve", world.drafted("a"))
    assert not results(undo(world.browser(world.colleague), page))["a"][0]
    assert undo(world.browser(world.outsider), page).context["outcome"] is None
    assert results(undo(client, page)) == {"a": (True, "Back in review.")}
    world.work(hurry=True)
    assert (states(), receiver.requests) == (["in_review"], [])


def test_failed_and_errored_checks_are_left_for_a_person_to_read(world, client):
    good = world.drafted("good")
    world.models.script("judge", "no verdict here")
    errored = world.drafted("errored")
    world.models.script("writer", "We guarantee it")
    failed = world.drafted("failed")
    found = results(bulk(client, "approve", good, errored, failed))
    assert found["errored"] == (False, "A check could not run. Open it to decide.")
    assert (found["good"][0], found["failed"][0]) == (True, False)
    assert Decision.objects.get().item == good


def test_only_reasons_that_hide_no_failure_are_approved(world, client):
    items = [world.drafted(reason) for reason in Reason.values]
    for item in items:
        Item.objects.filter(pk=item.pk).update(reason=item.title)
    Critique.objects.filter(revision__item=(odd := world.drafted("odd"))).update(outcome="error")
    approved = {title: text for title, (done, text) in results(bulk(client, "approve", *items, odd)).items() if done}
    unchecked = "Approved. No check ran on it."
    assert approved == {"passed": "Approved.", "unchecked": unchecked}


@pytest.mark.parametrize("action", ["approve", "assign", "retry", "cancel"])
def test_an_action_is_bound_to_the_draft_that_was_shown(world, client, action):
    seen = world.drafted("a")
    world.models.script("writer", "Quite another reply, since the first would not do")
    world.work(world.decide(seen, "reject", "Again", by=world.colleague))
    assert results(bulk(client, action, seen, to="none")) == {
        "a": (False, "Draft 1 is not the one under review; draft 2 is.")
    }


def test_the_pipelines_policy_and_other_peoples_claims_hold(world, client):
    world.pipeline(self_review=False, approvals=2)
    own, held, free = world.drafted("own", by=world.reviewer), world.drafted("held"), world.drafted("free")
    later = timezone.now() + timedelta(minutes=1)
    Item.objects.filter(pk=held.pk).update(claimed_by=world.colleague.user, claimed_until=later)
    assert results(bulk(client, "approve", own, held, free)) == {
        "own": (False, "This pipeline does not let you review what you submitted."),
        "held": (False, "colleague@example.com is reviewing it."),
        "free": (True, "Your approval is counted; it needs 1 more."),
    }


def test_items_are_assigned_and_freed(world, client):
    items = [world.drafted("a"), world.submit("b")]
    assert not results(bulk(client, "assign", *items, to=world.viewer.public_id))["a"][0]
    bulk(client, "assign", *items, to=world.colleague.public_id)
    assert Item.objects.filter(assignee=world.colleague.user).count() == 2
    for to in ("", world.outsider.public_id):
        assert "Choose whom" in bulk(client, "assign", *items, to=to).text
    bulk(client, "assign", *items, to="none")
    assert Item.objects.filter(assignee=None).count() == 2


def test_failed_items_are_retried_and_the_others_say_why_not(world, client):
    fine, failed = world.drafted("fine"), world.submit("failed")
    failed.steps.all().delete()
    Item.objects.filter(pk=failed.pk).update(state="failed")
    found = results(bulk(client, "retry", fine, failed))
    assert found == {
        "fine": (False, "There is nothing to run again on this draft."),
        "failed": (True, "Running again."),
    }
    assert world.work(failed).state == "in_review"


def test_a_submitter_cancels_their_own_items_and_approves_none(world):
    own, other, client = world.drafted("own"), world.drafted("other", by=world.admin), world.browser(world.submitter)
    assert not results(bulk(client, "approve", own))["own"][0]
    bulk(client, "cancel", own, other)
    assert states() == ["cancelled", "in_review"]


def test_viewers_and_outsiders_change_nothing(world):
    item = world.drafted("secret")
    assert bulk(world.browser(world.viewer), "cancel", item).status_code == 403
    assert results(bulk(world.browser(world.outsider), "cancel", item)) == {
        "Unknown item": (False, "It no longer exists.")
    }
    assert states() == ["in_review"]


@pytest.mark.parametrize("extra", [["x"], ["x:-1"], ["x\0:1"], ["x:1"] * 200])
def test_a_malformed_selection_changes_nothing_and_keeps_the_filter(world, client, extra):
    selected = [f"{world.submit().public_id}:0", *extra]
    page = client.post("/items/bulk/?state=open", {"action": "cancel", "selected": selected}, follow=True)
    assert "Nothing was changed" in page.text
    assert (page.redirect_chain, states()) == ([("/items/?state=open", 302)], ["drafting"])


def test_an_item_that_needs_another_approval_is_not_counted_as_approved(world, client):
    whole = world.drafted()
    world.pipeline(approvals=2)
    page = bulk(client, "approve", whole, world.drafted(), world.drafted())
    assert ">1 approved, 2 need another approval<" in page.text
    assert ">1 needs another approval<" in bulk(client, "approve", world.drafted()).text


def test_the_list_promises_no_more_than_the_item_does(world, client):
    world.pipeline(approvals=2)
    assert "Getting an approval" in bulk(client, "approve", world.drafted()).text
    world.pipeline(format="json")
    assert world.drafted(draft="No JSON.").reason == "checks_failed"
