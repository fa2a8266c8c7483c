"""Decisions, the undo window, review policy, and what reviewers write."""

from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from threading import Barrier

import pytest
import time_machine
from django.db import connection
from django.utils import timezone

from agents.transcript import Content
from reviews.core.errors import Conflict, Forbidden, Invalid, NotFound
from reviews.engine import workflow
from reviews.engine.workflow import editing
from reviews.models import Decision, Item, WebhookDelivery
from tests.support.model_server import Status, fails, passes
from tests.support.world import DRAFT


def together(*calls):
    """Run the calls at the same moment, each on its own connection. A conflict is returned."""
    barrier = Barrier(len(calls))

    def run(call):
        try:
            barrier.wait()
            return call()
        except Conflict as conflict:
            return conflict
        finally:
            connection.close()

    with ThreadPoolExecutor(len(calls)) as pool:
        return list(pool.map(run, calls))


@pytest.mark.django_db(transaction=True)
def test_of_simultaneous_decisions_exactly_one_wins(world, receiver):
    world.hook(receiver, events=["item.approved", "item.declined"])
    item, people = world.drafted(), [world.member(f"person{number}") for number in range(6)]
    results = together(
        *(
            lambda person=person, action=action: world.decide(item, action, by=person)
            for person, action in zip(people, ["approve", "decline"] * 3, strict=True)
        )
    )
    assert sum(isinstance(result, Item) for result in results) == 1
    assert (Decision.objects.count(), WebhookDelivery.objects.count()) == (1, 1)


@pytest.mark.django_db(transaction=True)
def test_simultaneous_submissions_of_one_external_id_make_one_item(world):
    submitter = world.submitter
    results = together(*[lambda: world.submit(external_id="T-1", by=submitter)] * 6)
    assert {item.pk for item in results} == {Item.objects.get().pk}


def test_a_decision_on_an_older_revision_is_refused(world):
    item = world.work(world.decide(world.drafted(), "reject", "Shorter."))
    with pytest.raises(Conflict, match="draft 2 is"):
        world.decide(item, revision=1)


def test_an_outsider_cannot_tell_that_the_item_exists(world):
    with pytest.raises(NotFound):
        world.decide(world.drafted(), by=world.outsider)


def test_a_record_cannot_be_changed(world):
    with pytest.raises(TypeError):
        world.drafted().shown.save()


def test_nothing_is_delivered_until_the_undo_window_ends(world, receiver):
    world.hook(receiver)
    item = world.work(world.decide(world.drafted(), undoable=True))
    assert (item.state, receiver.requests) == ("in_review", [])
    with pytest.raises(Conflict):
        world.decide(item, "decline", by=world.colleague)
    with pytest.raises(Conflict):
        workflow.cancel(world.admin, item)
    assert world.work(item, hurry=True).state == "approved"
    assert len(receiver.payloads) == 1
    with pytest.raises(Conflict, match="Too late"):
        workflow.undo(world.reviewer, item.decisions.get())


def test_an_undone_approval_sends_nothing_and_keeps_the_edit(world, receiver):
    world.hook(receiver)
    item = world.decide(world.drafted(), text="My words.", undoable=True)
    with pytest.raises(Forbidden):
        workflow.undo(world.colleague, item.pending)
    item = world.work(workflow.undo(world.reviewer, item.pending), hurry=True)
    assert (item.state, item.shown.text, receiver.requests) == ("in_review", "My words.", [])


def test_an_undone_comment_never_reaches_the_writer(world):
    item = world.decide(world.drafted(), "reject", "Mention penguins.", undoable=True)
    world.work(world.decide(workflow.undo(world.reviewer, item.pending), "reject", "Shorter."))
    assert "penguins" not in world.models.prompts("writer")[-1]


def test_two_approvals_come_from_two_people_and_an_edit_restarts_the_count(world, receiver):
    world.hook(receiver)
    world.pipeline(approvals=2)
    item = world.decide(world.drafted())
    with pytest.raises(Conflict, match="already approved"):
        world.decide(item)
    item = world.decide(item, by=world.colleague, text="Better words.")
    assert item.state == "in_review"
    assert world.work(world.decide(item, by=world.admin)).state == "approved"
    assert receiver.payloads[0]["data"]["reviewers"] == ["colleague@example.com", "admin@example.com"]


def test_one_rejection_outweighs_an_approval(world):
    world.pipeline(approvals=2)
    item = world.work(world.decide(world.decide(world.drafted()), "reject", "No.", by=world.colleague))
    assert (item.shown.number, item.decisions.approvers()) == (2, [])


def test_the_pipeline_says_who_may_review_and_a_change_applies_at_once(world):
    item = world.drafted(by=world.reviewer)
    world.pipeline(self_review=False, reviewers=["Reviewer@example.com", "colleague@example.com"])
    for person in (world.reviewer, world.admin, world.submitter):
        with pytest.raises(Forbidden):
            world.decide(item, by=person)
    assert world.decide(item, by=world.colleague).state == "approved"


def test_too_many_rejections_escalate_to_an_admin(world):
    world.pipeline(max_rejections=2)
    item = world.work(world.decide(world.drafted(), "reject", "Shorter."))
    item = world.work(world.decide(item, "reject", "Warmer."))
    assert (item.reason, item.escalated, item.revisions.count()) == ("rejections_used", True, 2)
    with pytest.raises(Forbidden):
        world.decide(item)
    world.work(world.decide(item, "reject", "Plainer.", by=world.admin))
    assert all(comment in world.models.prompts("writer")[-1] for comment in ("Shorter.", "Warmer.", "Plainer."))


def test_an_edit_is_warned_about_but_never_rewritten_unasked(world):
    item = workflow.edit(world.reviewer, world.drafted(), revision=1, text="We guarantee it.")
    assert item.shown.standing_critiques["house-rules"].outcome == "fail"
    item = world.work(workflow.recheck(world.reviewer, item))
    assert (item.reason, item.shown.text) == ("checks_failed", "We guarantee it.")


def test_a_rejected_edit_is_the_base_of_the_redraft(world):
    world.work(world.decide(world.drafted(), "reject", "Finish this.", text="My half sentence"))
    assert "My half sentence" in world.models.prompts("writer")[-1]


def test_a_person_can_write_a_failed_item_themselves(world):
    world.models.script("writer", Status(400))
    item = workflow.edit(world.reviewer, world.drafted(), revision=0, text="By hand.")
    assert world.decide(item).shown.text == "By hand."


def test_a_restored_draft_keeps_its_critiques_and_is_no_edit(world):
    item = workflow.edit(world.reviewer, world.drafted(), revision=1, text="Worse.")
    shown = workflow.restore(world.reviewer, item, revision=2, number=1).shown
    assert (shown.number, shown.text, shown.edited, len(shown.standing_critiques)) == (3, DRAFT, False, 2)


def test_an_item_is_assigned_only_to_someone_who_may_review_it(world):
    item = world.drafted()
    for person in (world.viewer, world.outsider):
        with pytest.raises(Invalid):
            workflow.assign(world.reviewer, item, to=person)
    assert workflow.assign(world.reviewer, item, to=world.colleague).assignee == world.colleague.user


def test_a_late_item_is_announced_once(world):
    world.pipeline(due_minutes=30)
    late, done = world.drafted(), world.decide(world.drafted())
    with time_machine.travel(timezone.now() + timedelta(minutes=31)):
        workflow.mark_overdue()
        workflow.mark_overdue()
    assert [item.events.filter(type="item.overdue").count() for item in (late, done)] == [1, 0]


def test_ones_own_text_keeps_the_files_of_the_newest_draft(world):
    world.pipeline(writer="none")
    item = world.decide(world.drafted(draft="First.", files={"a.py": "rejected"}), "reject", "Mend it.")
    item = workflow.revise(world.submitter, item, Content(text="Second.", files={"a.py": "mended"}))
    assert workflow.edit(world.reviewer, item, revision=1, text="Mine.").shown.files == {"a.py": "mended"}


def test_checks_run_again_on_the_shown_draft_when_it_is_not_the_newest(world):
    world.apply(critics=[{"slug": "facts", "kind": "llm", "model": "checker", "prompt": "Is it true?"}])
    world.pipeline(critics=["house-rules", "tone", "facts"], max_rewrites=1)
    world.models.script("writer", "Just one.", "We guarantee something worse.")
    world.models.script("judge", "Unreadable").script("checker", fails("Untrue"))
    item = world.drafted()
    assert item.shown.text == "Just one."
    world.models.script("judge", passes())
    shown = world.work(workflow.recheck(world.reviewer, item)).shown
    assert (shown.text, shown.standing_critiques["tone"].outcome) == ("Just one.", "pass")


def test_a_repeat_is_recognised_after_the_pipeline_has_changed(world):
    item = world.submit(external_id="T-1")
    world.pipeline(task="{{ ticket }} {{ order }}")
    world.team.pipelines.update(archived=True)
    assert world.submit(external_id="T-1") == item
    with pytest.raises(Conflict, match="archived"):
        world.submit(external_id="T-2")


@pytest.mark.parametrize("text", ['{"a": 1', '{"a": NaN}', '```json\n{"a": 1}\n```', "[" * 100_000])
def test_a_json_pipeline_takes_no_edit_and_approves_no_draft_that_is_not_json(world, text):
    world.pipeline(format="json")
    valid, broken = world.drafted(draft='{"a": 1}'), world.drafted(draft=text)
    for attempt in (
        lambda: world.decide(valid, text=text, overrule_checks=True),
        lambda: workflow.edit(world.reviewer, valid, revision=1, text=text),
        lambda: world.decide(broken),
        lambda: workflow.approve_from_list(world.reviewer, broken, revision=1),
    ):
        with pytest.raises(Invalid, match="JSON"):
            attempt()
    assert world.decide(broken, text="[1]").state == "approved"


def test_json_in_a_code_fence_is_approved_where_a_rule_allows_the_fence(world):
    world.apply(critics=[{"slug": "json", "kind": "rules", "rules": [{"valid_json": True, "allow_fence": True}]}])
    world.pipeline(format="json", critics=["json"])
    assert world.decide(world.drafted(draft='```json\n{"a": 1}\n```')).state == "approved"


def test_an_edits_checks_run_before_the_lock_whatever_its_length(world, monkeypatch):
    item, depths = world.drafted(), []
    check_for_free = editing.check_for_free

    def watched(*arguments):
        depths.append(len(connection.atomic_blocks))
        return check_for_free(*arguments)

    monkeypatch.setattr(editing, "check_for_free", watched)
    form = {"do": "approve", "revision": 1, "text": "A long reply. " * 1000}
    world.browser(world.reviewer).post(f"/items/{item.public_id}/act/", form)
    assert depths == [len(connection.atomic_blocks)]
    assert item.revisions.last().standing_critiques["house-rules"].outcome == "pass"
