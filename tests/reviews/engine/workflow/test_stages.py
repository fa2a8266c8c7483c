import json
from datetime import timedelta

import pytest
import time_machine
from django.utils import timezone

from reviews.core.comparisons import Comparison
from reviews.core.errors import Conflict, Forbidden, Invalid
from reviews.engine import workflow
from reviews.engine.workflow import auto_approval, stuck
from reviews.engine.workflow.review_queue import Queue
from reviews.features.people import memberships
from tests.support.fields import WRITTEN, use_fields, write_next
from tests.support.stages import CLIENT, FINANCE, SUPPORT, fresh, staged


def with_refund(amount):
    return json.dumps(WRITTEN | {"refund": amount})


def queues(world):
    return [name for name in ("reviewer", "colleague", "admin") if Queue(getattr(world, name)).available().exists()]


def test_stages_are_passed_in_order_and_the_approval_is_sent_once(world, receiver):
    world.hook(receiver, events=["item.approved", "item.stage_passed"])
    item = staged(world)
    assert (item.stage, queues(world)) == ("Support", ["reviewer"])
    with pytest.raises(Forbidden, match="stage “Support”"):
        world.decide(item, by=world.colleague)
    assert (world.decide(item).stage, queues(world)) == ("Finance", ["colleague"])
    item = world.work(world.decide(item, by=world.colleague))
    assert (item.state, item.stage) == ("approved", "")
    first, second, approved = (each["data"] for each in receiver.payloads)
    assert [(each["stage"], each["next_stage"], "text" in each) for each in (first, second)] == [
        ("Support", "Finance", False),
        ("Finance", None, False),
    ]
    assert approved["stages"] == [{"name": each["name"], "reviewers": each["reviewers"]} for each in (SUPPORT, FINANCE)]


@pytest.mark.parametrize(("written", "edited", "stage"), [(49, 49, ""), (49, 101, "Finance"), (249, 100, "")])
def test_a_condition_is_judged_on_the_draft_as_it_is_now(world, written, edited, stage):
    item = world.decide(staged(world, refund=written), text=with_refund(edited))
    assert (item.stage, item.state) == (stage, "in_review" if stage else "approved")


@pytest.mark.parametrize(
    ("when", "applies"),
    [
        ("inputs.amount > 100", True),
        ("inputs.ticket > 100", True),
        ("metadata.order.total <= 5", True),
        ("metadata.vip", False),
        ("metadata.region == 'EU'", False),
        ("inputs.amount and inputs.amount > 100", False),
        ("text contains 'Friday'", True),
    ],
)
def test_a_condition_that_cannot_be_evaluated_counts_as_true(world, when, applies):
    assert (world.decide(staged(world, SUPPORT, FINANCE | {"when": when})).stage == "Finance") == applies


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"stages": [SUPPORT, FINANCE | {"when": "fields.refund > '1,000'"}]}, "plain number"),
        ({"stages": [FINANCE]}, "One stage must have no condition"),
        ({"stages": [SUPPORT, SUPPORT]}, "listed twice"),
        ({"stages": [SUPPORT], "approvals": 2}, "set this in each stage"),
        ({"stages": [SUPPORT | {"approvals": 2}]}, "at least as many reviewers"),
        ({"stages": [SUPPORT, FINANCE | {"when": "fields.refnd > 1"}]}, "no field “refnd”"),
        ({"stages": [SUPPORT, FINANCE | {"when": "refund > 1"}]}, "no “refund”"),
        ({"stages": [SUPPORT, FINANCE | {"when": "{{ fields.refund }} > 1"}]}, "without braces"),
        ({"stages": [SUPPORT, FINANCE | {"when": "fields.refund >"}]}, "no condition"),
        ({"stages": [SUPPORT, FINANCE | {"when": "fields.refund = 5"}]}, "no condition"),
        ({"stages": [SUPPORT, FINANCE | {"when": "fields.refund > 1,000"}]}, "no condition"),
    ],
)
def test_stages_that_cannot_work_are_refused(world, changes, message):
    with pytest.raises(Invalid, match=message):
        use_fields(world, **changes)


@pytest.mark.parametrize("value", ["100", "-2.5", "007", "true", "it's", 'a "b"', ""])
def test_a_built_condition_reads_back_as_it_was_built(value):
    built = Comparison('fields["größe"]', "==", value)
    assert Comparison.parse(built.condition) == built


def test_an_edit_in_a_later_stage_approves_nothing_and_starts_again(world):
    item = world.decide(staged(world))
    item = world.decide(item, comment="I lowered it.", by=world.colleague, text=with_refund(5))
    assert (item.state, item.stage, item.decisions.count(), queues(world)) == ("in_review", "Support", 1, ["reviewer"])
    assert item.notes.get().text == "I lowered it."
    assert "data-opens-changes" in world.browser(world.reviewer).get("/review/").text


def test_a_redraft_goes_first_to_whoever_approved_the_draft_before_it(world):
    item = world.decide(staged(world, {"name": "Support"}, FINANCE))
    write_next(world, WRITTEN | {"refund": 200})
    item = world.work(world.decide(item, "reject", "Less.", by=world.colleague))
    assert (item.stage, queues(world)) == ("Support", ["reviewer"])


def test_an_approval_that_is_undone_or_whose_giver_leaves_passes_no_stage(world):
    item = world.decide(staged(world), undoable=True)
    assert (item.stage, queues(world)) == ("Support", [])
    workflow.undo(world.reviewer, item.pending)
    assert world.decide(fresh(item)).stage == "Finance"
    memberships.set_active(world.admin, world.reviewer, False)
    assert fresh(item).stage == "Support"
    assert "“Support”" in stuck.find(world.team)[0].obstacle.cause


def test_one_person_approves_one_stage_unless_the_pipeline_allows_more(world):
    item = world.decide(staged(world, {"name": "One"}, {"name": "Two"}))
    assert queues(world) == ["colleague", "admin"]
    with pytest.raises(Conflict, match="already approved"):
        world.decide(item)
    item = world.decide(staged(world, {"name": "One"}, {"name": "Two"}, several_stages=True))
    with pytest.raises(Conflict, match="now in the stage “Two”"):
        world.decide(item, stage_seen="One")
    assert world.decide(item).state == "approved"


def test_an_open_stage_is_not_offered_to_those_whom_a_later_one_needs(world):
    item = staged(world, {"name": "Support"}, FINANCE)
    assert queues(world) == ["reviewer", "admin"]
    world.decide(item, by=world.colleague)
    assert "cannot approve it again" in stuck.find(world.team)[0].obstacle.cause


def test_stages_are_pinned_and_their_people_follow_the_newest_version(world):
    item = world.decide(staged(world))
    use_fields(world, stages=[SUPPORT, FINANCE | {"reviewers": ["admin@example.com"], "when": "fields.refund > 999"}])
    assert (fresh(item).stage, queues(world)) == ("Finance", ["admin"])
    use_fields(world)
    assert queues(world) == ["colleague"]


def test_an_escalation_ends_with_its_stage(world):
    item = workflow.escalate(world.reviewer, staged(world))
    item = world.decide(item, by=world.admin)
    assert (item.stage, item.escalated, queues(world)) == ("Finance", False, ["colleague"])


def test_each_stage_has_its_own_due_time(world):
    item = staged(world, SUPPORT | {"due_minutes": 10}, FINANCE | {"due_minutes": 60})
    with time_machine.travel(later := timezone.now() + timedelta(minutes=11), tick=False):
        workflow.mark_overdue()
        assert fresh(item).overdue
        item = world.decide(item)
    assert (item.overdue, item.due_at) == (False, later + timedelta(minutes=60))


@pytest.mark.parametrize("stages", [[SUPPORT, {"name": "Legal"}], [CLIENT]])
def test_auto_approval_cannot_be_earned_past_a_second_stage_or_a_guest(world, stages):
    assert "asks for" in auto_approval.obstacle(use_fields(world, stages=stages).version)


def test_only_a_draft_that_needs_one_stage_is_a_candidate_for_auto_approval(world):
    small, _ = staged(world, refund=5), staged(world, refund=500)
    assert [each.item_id for each in auto_approval.waiting(small.version)] == [small.pk]


def test_the_list_bulk_actions_the_api_and_insights_follow_the_stage(world, admin):
    item, other = world.decide(staged(world)), staged(world)
    listed = admin.get("/items/", {"stage": "Finance"}).text
    assert (f"{item.public_id}:1:Finance" in listed, other.public_id in listed) == (True, False)
    api = world.api(world.viewer)
    assert [each["stage"] for each in api.get("/items", {"stage": "Finance"}).json()["results"]] == ["Finance"]
    finance = world.browser(world.colleague)
    for stage, state in (("Support", "in_review"), ("Finance", "approved")):
        finance.post("/items/bulk/", {"action": "approve", "selected": f"{item.public_id}:1:{stage}"})
        assert world.work(item, hurry=True).state == state
    assert [each["stage"] for each in api.get(f"/items/{item.public_id}").json()["decisions"]] == ["Support", "Finance"]
    assert [name for _, name, _ in admin.get("/insights/").context["report"].stages] == ["Support", "Finance"]


def test_an_escalation_does_not_follow_an_edit_or_a_redraft_into_another_stage(world):
    item = workflow.escalate(world.reviewer, staged(world, FINANCE, SUPPORT, refund=5))
    item = world.decide(item, by=world.admin, text=with_refund(9000))
    assert (item.stage, queues(world)) == ("Finance", ["colleague"])
    workflow.escalate(world.reviewer, world.decide(item, by=world.colleague))
    world.work(world.decide(fresh(item), "reject", "Warmer.", by=world.admin))
    assert queues(world) == ["colleague"]


def test_the_last_rejection_in_a_later_stage_still_goes_to_the_admins(world):
    item = world.decide(world.decide(staged(world, max_rejections=1)), "reject", "No.", by=world.colleague)
    assert (item.escalated, queues(world)) == (True, ["admin"])


def test_an_edit_that_drops_a_stage_which_the_page_promised_is_not_approved_unawares(world):
    item = staged(world, undo_seconds=0)
    form = {
        "do": "approve",
        "revision": 1,
        "field_name": "refund",
        "field_text": "50",
        "stage_shown": ["Support", "Finance"],
    }
    page = world.browser(world.reviewer).post(f"/items/{item.public_id}/act/", form)
    assert ("no longer goes to Finance" in page.text, 'value="Finance"' in page.text) == (True, False)
    assert not item.decisions.exists()
