"""Random sequences of people's actions, model faults and crashes, against the promises of the workflow."""

import hashlib
import json
from contextlib import suppress

import pytest
from django.db import transaction
from django.utils import timezone
from hypothesis import HealthCheck, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from reviews.core.errors import Refused
from reviews.engine import workflow
from reviews.engine.steps import execution
from reviews.engine.workflow import guests, pipeline_cache, review_queue, stuck
from reviews.engine.workflow.eligibility import Eligibility
from reviews.features.people import memberships
from reviews.models import CLOSED, WORKING, Comment, GuestLink, Item, Membership, Role, Step, WebhookDelivery
from reviews.tasks import job_for
from tests.support.model_server import Status, cut_off, fails, passes

WRITER = {"good": "A kind reply.", "forbidden": "We guarantee it.", "cut off": cut_off(), "busy": Status(503)}
JUDGE = {"passes": passes(), "fails": fails("Too curt"), "unreadable": "Lovely!", "busy": Status(503)}


LEGAL = {"name": "Legal", "when": "text contains 'edit'"}
STAGES = {
    "stages": [{"name": "Editor"}, LEGAL | {"reviewers": ["admin@example.com", "colleague@example.com"]}],
    "guest": [{"name": "Editor", "reviewers": ["reviewer@example.com"]}, LEGAL, {"name": "Client", "guest": True}],
    "guest-to-writer": [{"name": "Client", "guest": True, "comments_to_writer": True}, LEGAL],
}


def machine_for(world, pipelines, endings):
    people = [world.reviewer, world.colleague, world.admin]
    person = st.sampled_from(range(len(people))).map(people.__getitem__)
    reviewer_lists = [[], ["reviewer@example.com", "colleague@example.com"], ["admin@example.com", "gone@example.com"]]

    def active():
        return list(Membership.objects.at_least(Role.REVIEWER))

    def signed_in(member):
        """As a request would find them: someone who is deactivated gets no further."""
        found = Membership.objects.active().filter(pk=member.pk).first()
        if found is None:
            raise Refused("Deactivated.")
        return found

    class Machine(RuleBasedStateMachine):
        def __init__(self):
            super().__init__()
            self.savepoint = transaction.savepoint()
            pipeline_cache._versions.cache_clear()  # The rollback after each run frees the ids that it is keyed by.
            self.overtaken, self.closed_as, self.approved_texts = [], None, {}

        def teardown(self):
            transaction.savepoint_rollback(self.savepoint)

        @property
        def item(self):
            return Item.objects.get()

        @initialize(pipeline=st.sampled_from(pipelines), by=st.sampled_from(["submitter", "admin"]))
        def submit(self, pipeline, by):
            world.models.script("writer", WRITER["good"]).script("judge", passes())
            world.drafted(pipeline=pipeline, by=getattr(world, by))

        @rule(
            writer=st.sampled_from(list(WRITER)),
            judge=st.sampled_from(list(JUDGE)),
            overtaken=st.booleans(),
            order=st.sampled_from(["pk", "-pk"]),
        )
        def run_a_step(self, writer, judge, overtaken, order):
            world.models.script("writer", WRITER[writer]).script("judge", JUDGE[judge])
            # With the newest first, a redraft runs before its undo window ends.
            if not (step := Step.objects.exclude(kind="deliver").order_by(order).first()):
                return
            job = job_for(step)
            job.prepare()
            job.call()
            if overtaken:
                Step.objects.filter(pk=step.pk).update(fence=step.fence + 1)
                self.overtaken.append(job)
            else:
                execution.conclude(job)

        @rule()
        def an_overtaken_worker_wakes(self):
            if self.overtaken:
                before = self.item.state, self.item.revisions.count()
                execution.conclude(self.overtaken.pop())
                assert (self.item.state, self.item.revisions.count()) == before

        @rule(
            by=person,
            action=st.sampled_from(["approve", "approve", "approve", "reject", "reject", "decline"]),
            text=st.sampled_from([None, "An edit. "]),
            undoable=st.booleans(),
            stale=st.sampled_from([0, 0, 0, 1]),
        )
        def decide(self, by, action, text, undoable, stale):
            shown = self.item.shown
            with suppress(Refused):
                by = signed_in(by)
                options = {"by": by, "text": text, "undoable": undoable, "revision": shown.number - stale}
                decision = (
                    world.decide(self.item, action, "Change it.", **options)
                    .decisions.filter(result__text=text or shown.text)
                    .last()
                )
                assert not stale
                if action == "approve" and decision:
                    self.approved_texts[decision.pk] = text or shown.text

        @rule(by=person, move=st.sampled_from(["undo", "undo", "retry", "edit", "restore", "cancel", "redo"]))
        def handle(self, by, move):
            item = self.item
            with suppress(Refused):
                by = signed_in(by)
                if move == "undo" and item.pending:
                    workflow.undo(by, item.pending)
                elif move == "edit":
                    workflow.edit(by, item, revision=item.shown.number, text="Written by hand.")
                elif move == "restore":
                    workflow.restore(by, item, revision=item.shown.number, number=1)
                elif move == "redo":
                    workflow.redo(by, item)
                    self.closed_as = None
                elif move in ("retry", "cancel"):
                    getattr(workflow, move)(by, item)

        @rule(move=st.sampled_from(["invite", "invite", "withdraw", "expire"]), by=person)
        def host(self, move, by):
            item, link = self.item, GuestLink.objects.last()
            with suppress(Refused):
                if move == "invite":
                    guests.invite(signed_in(by), item, "client@example.org", revision=item.shown.number)
                elif link and move == "withdraw":
                    guests.withdraw(signed_in(by), item, link.public_id)
                elif link:
                    GuestLink.objects.update(expires_at=timezone.now())
                    guests.return_expired()

        @rule(
            action=st.sampled_from(["approve", "approve", "reject"]),
            stale=st.sampled_from([0, 0, 1]),
            which=st.sampled_from(["pk", "-pk"]),
        )
        def answer_as_a_guest(self, action, stale, which):
            shown, link = self.item.shown, GuestLink.objects.order_by(which).first()
            with suppress(Refused):
                if link:
                    guests.answer(link, revision=shown.number - stale, action=action, comments=[Comment(text="Hm.")])
                    assert link.is_live
                    assert not stale
                    if action == "approve":
                        self.approved_texts[link.decisions.last().pk] = shown.text

        @precondition(lambda self: self.item.stage and not self.item.pending_id)
        @rule(text=st.sampled_from([None, "An edit. "]), times=st.integers(1, 3))
        def whoever_is_next_approves(self, text, times):
            """So that runs get to the last stage."""
            for _ in range(times):
                if self.item.awaits_guest:
                    self.host("invite", world.admin)
                    self.answer_as_a_guest("approve", 0, "-pk")
                elif member := next((each for each in active() if review_queue.Queue(each).waiting().exists()), None):
                    self.decide(member, "approve", text, False, 0)

        @rule(by=person, to=st.none() | person)
        def assign(self, by, to):
            with suppress(Refused):
                item = workflow.assign(signed_in(by), self.item, to=to and signed_in(to))
                if to and item.state == "in_review":
                    assert item in review_queue.Queue(signed_in(to)).available()

        @rule(by=person)
        def escalate(self, by):
            with suppress(Refused):
                workflow.escalate(signed_in(by), self.item)

        @rule(by=person)
        def skip(self, by):
            with suppress(Refused):
                review_queue.skip(signed_in(by), self.item)
                assert not (self.item.is_open and self.item.assignee == by.user)

        @rule(whom=st.sampled_from([0, 1]), change=st.sampled_from(["deactivate", "demote", "bring back"]))
        def change_access(self, whom, change):
            memberships.set_active(world.admin, people[whom], change != "deactivate")
            memberships.set_role(world.admin, people[whom], Role.VIEWER if change == "demote" else Role.REVIEWER)

        @rule(reviewers=st.sampled_from(reviewer_lists), self_review=st.booleans(), approvals=st.sampled_from([1, 2]))
        def change_the_policy(self, reviewers, self_review, approvals):
            slug, policy = self.item.pipeline.slug, {"reviewers": reviewers, "approvals": approvals}
            if slug in STAGES and approvals == 1:
                policy = {"stages": [each | {"reviewers": reviewers} for each in STAGES[slug]]}
            world.pipeline(slug, self_review=self_review, **policy)

        @rule()
        def run_the_chore(self):
            stuck.mark_stuck()
            assert bool(self.item.stuck_since) == bool(stuck.find(world.team))

        @invariant()
        def an_item_in_review_is_offered_to_someone_or_reported_as_stuck(self):
            item = self.item
            if item.with_guest:
                assert GuestLink.objects.live().filter(stage=item.stage, sent_for=item.shown).exists()
            elif item.state == "in_review" and not item.pending_id:
                offered = any(review_queue.Queue(member).waiting().exists() for member in active())
                assert offered or stuck.find(world.team)[0].item_ids == [item.pk]

        @invariant()
        def only_those_who_still_review_have_a_say_in_an_open_item(self):
            item = self.item
            if item.is_open:
                having_a_say = {*item.decisions.approvers(), *([item.pending.reviewer] if item.pending else [])}
                assert having_a_say <= {*(member.user for member in active()), *GuestLink.objects.all()}

        @invariant()
        def unfinished_work_has_exactly_one_step(self):
            item = self.item
            kinds = list(item.steps.values_list("kind", flat=True))
            if item.pending and item.pending.action == "reject":
                assert sorted(kinds) in (["settle"], ["draft", "settle"]), "its redraft may have begun"
            else:
                assert kinds == ["draft"] * (item.state in WORKING) + ["settle"] * bool(item.pending)

        @invariant()
        def closed_is_final(self):
            item = self.item
            assert self.closed_as in (None, (item.state, item.shown_id))
            if item.state in CLOSED:
                self.closed_as = item.state, item.shown_id

        @invariant()
        def passed_means_that_every_critic_passed(self):
            if (item := self.item).reason == "passed":
                outcomes = {slug: critique.outcome for slug, critique in item.shown.standing_critiques.items()}
                assert outcomes.keys() >= {"house-rules", "tone"}
                assert set(outcomes.values()) == {"pass"}

        @invariant()
        def exactly_the_approved_text_is_delivered(self):
            item, bodies = self.item, [json.loads(each.body)["data"] for each in WebhookDelivery.objects.all()]
            assert len(bodies) == (item.state == "approved")
            for data in bodies:
                approvals = item.decisions.standing().filter(action="approve", result__number=data["revision"])
                assert len({decision.reviewer_id for decision in approvals}) >= item.spec.approvals
                assert {self.approved_texts[decision.pk] for decision in approvals} == {data["text"]}
                assert data["sha256"] == hashlib.sha256(data["text"].encode()).hexdigest()

        @invariant()
        def every_stage_that_applies_has_approved_the_very_revision_that_is_delivered(self):
            item = self.item
            if item.state == "approved" and item.spec.stages:
                due = [each for each in STAGES[item.pipeline.slug] if "when" not in each or "edit" in item.shown.text]
                given = item.decisions.standing().filter(action="approve", result=item.shown)
                last = {each.stage: each for each in given}
                assert last.keys() == {each["name"] for each in due}
                assert len({each.email for each in last.values()}) == len(due)
                assert all(bool(last[each["name"]].guest) == ("guest" in each) for each in due)
                endings.add(len(due))

        @invariant()
        def the_queue_holds_what_the_rules_allow(self):
            item = self.item
            assert bool(item.stage) == bool(item.spec.stages and item.state == "in_review")
            if item.state == "in_review" and item.spec.collects_approvals and not (item.awaits_guest or item.pending):
                counted = item.decisions.approvals().filter(guest=None)
                assert set(filter(None, item.barred.split(","))) == {str(each.reviewer_id) for each in counted}
            for member in active() if item.stage else ():
                assert review_queue.Queue(member).waiting().exists() == Eligibility(member, item).is_in_their_queue

    return Machine


@pytest.mark.parametrize("pipelines", [["support", "two-approvals"], list(STAGES)], ids=["one stage", "stages"])
def test_no_order_of_events_breaks_a_promise(world, receiver, pipelines):
    world.hook(receiver)
    world.pipeline("two-approvals", approvals=2, max_rejections=2)
    for slug, stages in STAGES.items():
        world.pipeline(slug, stages=stages, max_rejections=3)
    world.submitter  # noqa: B018  Made before the first savepoint, so that it outlives each run.
    limits = settings(
        max_examples=25,
        stateful_step_count=25,
        deadline=None,
        derandomize=True,
        suppress_health_check=list(HealthCheck),
    )
    endings = set()
    run_state_machine_as_test(machine_for(world, pipelines, endings), settings=limits)
    assert "stages" not in pipelines or max(endings) > 1, "no run got through several stages"
