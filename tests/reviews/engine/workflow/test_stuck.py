import pytest
from django.urls import reverse

from reviews.core.errors import Invalid
from reviews.engine import workflow
from reviews.engine.workflow import review_queue, stuck
from reviews.features.people import memberships
from reviews.models import Item, Membership, Role, WebhookDelivery


def offered(member):
    return list(review_queue.Queue(member).available())


def causes(world):
    return [group.obstacle.cause for group in stuck.find(world.team)]


def test_an_item_cannot_be_assigned_to_someone_who_has_approved_it(world):
    world.pipeline(approvals=2)
    item = world.decide(world.drafted())
    with pytest.raises(Invalid, match="already approved"):
        workflow.assign(world.admin, item, to=world.reviewer)
    choices = world.browser(world.admin).get(reverse("item_assignees", args=[item.public_id])).text
    assert world.admin.public_id in choices
    assert world.reviewer.public_id not in choices


def test_an_escalation_to_the_admin_who_submitted_is_stuck_until_it_is_assigned(world):
    world.pipeline(self_review=False)
    item = workflow.escalate(world.reviewer, world.drafted(by=world.admin))
    status = world.browser(world.admin).get(reverse("status")).text
    assert "Assign it to a reviewer" in status
    assert item.public_id in status
    workflow.assign(world.admin, item, to=world.reviewer)
    assert (causes(world), offered(world.reviewer)) == ([], [item])


def test_an_escalated_item_that_the_only_admin_has_half_approved_is_stuck(world):
    world.pipeline(approvals=2)
    item = workflow.escalate(world.reviewer, world.drafted())
    assert world.admin
    assert causes(world) == []
    world.decide(item, by=world.admin)
    assert causes(world) == ["It is escalated, and every admin either submitted it or has approved it already."]


def test_deactivating_a_pipelines_only_reviewer_says_that_its_items_are_stuck(world):
    world.pipeline(reviewers=[world.reviewer.user.email])
    item = world.drafted()
    admin = world.browser(world.admin)
    change = reverse("member_change", args=[world.reviewer.public_id])
    assert "1 item has too few people left" in admin.post(change, {"active": "no"}, follow=True).text
    stuck.mark_stuck()
    assert item.public_id in admin.get("/items/?mark=stuck").text

    assert "too few people" not in admin.post(change, {"active": "yes"}, follow=True).text
    stuck.mark_stuck()
    assert item.public_id not in admin.get("/items/?mark=stuck").text
    assert "Stuck in review" not in admin.get(reverse("status")).text


def test_more_approvals_than_people_are_reported_at_the_save_and_before_anyone_approves(world):
    assert len([world.admin, world.reviewer, world.colleague]) == 3
    saved = world.apply(pipelines=[{"slug": "support", "approvals": 5}])[0][1]
    assert "5 approvals, and only 3 people" in saved.notice
    assert (
        "5 approvals, and only 3 people" in world.browser(world.admin).get(reverse("pipeline", args=["support"])).text
    )
    world.drafted(draft="Hello.")
    assert causes(world) == ["It needs 5 more approvals, and only 3 people are left who may give one."]


def test_saving_reviewers_with_no_account_names_them(world):
    saved = world.apply(pipelines=[{"slug": "support", "reviewers": ["typo@example.com"]}])[0][1]
    assert "typo@example.com. Nobody can decide" in saved.notice


def test_an_assignment_ends_when_the_policy_shuts_the_assignee_out(world):
    item = workflow.assign(world.admin, world.drafted(), to=world.reviewer)
    world.pipeline(reviewers=[world.colleague.user.email])
    assert causes(world) == ["The person it is assigned to cannot decide it."]
    stuck.mark_stuck()
    assert (causes(world), offered(world.colleague)) == ([], [item])


def test_finding_nothing_takes_the_same_queries_for_any_number_of_items(world, django_assert_max_num_queries):
    assert world.reviewer
    for _ in range(5):
        world.drafted()
    with django_assert_max_num_queries(4):
        assert stuck.find(world.team) == []


def test_a_skip_ends_with_an_assignment_to_the_same_person(world):
    item = world.drafted()
    review_queue.skip(world.reviewer, item)
    assert offered(world.reviewer) == []
    workflow.assign(world.admin, item, to=world.reviewer)
    assert offered(world.reviewer) == [item]


def test_a_skip_ends_with_the_redraft_of_ones_own_rejection(world):
    world.pipeline(check_comments=False)
    item = world.drafted()
    review_queue.skip(world.reviewer, item)
    world.work(world.decide(item, "reject", "Shorter."))
    assert offered(world.reviewer) == [item]


@pytest.mark.parametrize("by_rejections", [False, True])
def test_an_admins_skip_ends_with_an_escalation(world, by_rejections):
    world.pipeline(max_rejections=1)
    item = world.drafted()
    review_queue.skip(world.admin, item)
    if by_rejections:
        world.decide(item, "reject", "No.")
    else:
        workflow.escalate(world.reviewer, item)
    assert offered(world.admin) == [item]


def test_skipping_an_assigned_item_passes_it_to_the_others(world):
    item = workflow.assign(world.admin, world.drafted(), to=world.reviewer)
    review_queue.skip(world.colleague, item)
    assert offered(world.admin) == []
    review_queue.skip(world.reviewer, item)
    assert (offered(world.admin), offered(world.reviewer)) == ([item], [])


@pytest.mark.parametrize("action", ["approve", "decline"])
def test_deactivation_withdraws_a_decision_in_its_undo_window(world, receiver, action):
    world.hook(receiver)
    item = world.decide(world.drafted(), action, undoable=True)
    memberships.set_active(world.admin, world.reviewer, False)
    item = world.work(item, hurry=True)
    assert (item.state, item.pending, offered(world.colleague)) == ("in_review", None, [item])
    assert not WebhookDelivery.objects.exists()
    history = world.browser(world.admin).get(reverse("item_history", args=[item.public_id])).text
    assert "reviewer@example.com can no longer review." in history


def test_losing_the_role_withdraws_partial_approvals_and_leaves_final_ones(world):
    final = world.decide(world.drafted())
    world.pipeline(approvals=2)
    item = world.decide(world.drafted())
    world.decide(item, by=world.colleague, undoable=True)
    memberships.set_role(world.admin, world.reviewer, Role.VIEWER)
    item = world.work(item, hurry=True)
    assert (item.state, item.decisions.approvers()) == ("in_review", [world.colleague.user])
    assert Item.objects.get(pk=final.pk).decisions.approvers() == [world.reviewer.user]


@pytest.mark.parametrize("approvals", [1, 2])
def test_a_decision_that_a_deactivation_missed_does_not_count_either(world, approvals):
    world.pipeline(approvals=approvals)
    item = world.decide(world.drafted(), undoable=approvals == 1)
    Membership.objects.filter(pk=world.reviewer.pk).update(is_active=False)
    if approvals == 2:
        world.decide(item, by=world.colleague)
    item = world.work(item, hurry=True)
    assert item.state == "in_review"
    assert world.reviewer.user not in item.decisions.approvers()
