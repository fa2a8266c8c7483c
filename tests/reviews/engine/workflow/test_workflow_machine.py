"""Random sequences of people's actions, model faults and crashes, against the promises of the workflow."""

import hashlib
import json
from contextlib import suppress

from django.db import transaction
from hypothesis import HealthCheck, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule, run_state_machine_as_test

from reviews.core.errors import Refused
from reviews.engine import workflow
from reviews.engine.steps import execution
from reviews.models import CLOSED, WORKING, Item, Step, WebhookDelivery
from reviews.tasks import job_for
from tests.support.model_server import Status, cut_off, fails, passes

WRITER = {"good": "A kind reply.", "forbidden": "We guarantee it.", "cut off": cut_off(), "busy": Status(503)}
JUDGE = {"passes": passes(), "fails": fails("Too curt"), "unreadable": "Lovely!", "busy": Status(503)}


def machine_for(world):
    people = [world.reviewer, world.colleague, world.admin]
    person = st.sampled_from(range(len(people))).map(people.__getitem__)

    class Machine(RuleBasedStateMachine):
        def __init__(self):
            super().__init__()
            self.savepoint = transaction.savepoint()
            self.overtaken, self.closed_as, self.approved_texts = [], None, {}

        def teardown(self):
            transaction.savepoint_rollback(self.savepoint)

        @property
        def item(self):
            return Item.objects.get()

        @initialize(pipeline=st.sampled_from(["support", "two-approvals"]))
        def submit(self, pipeline):
            world.models.script("writer", WRITER["good"]).script("judge", passes())
            world.drafted(pipeline=pipeline)

        @rule(writer=st.sampled_from(list(WRITER)), judge=st.sampled_from(list(JUDGE)), overtaken=st.booleans())
        def run_a_step(self, writer, judge, overtaken):
            world.models.script("writer", WRITER[writer]).script("judge", JUDGE[judge])
            if not (step := Step.objects.exclude(kind="deliver").first()):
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
            action=st.sampled_from(["approve", "reject", "reject", "decline"]),
            text=st.sampled_from([None, "An edit. "]),
            undoable=st.booleans(),
            stale=st.sampled_from([0, 0, 0, 1]),
        )
        def decide(self, by, action, text, undoable, stale):
            shown = self.item.shown
            with suppress(Refused):
                options = {"by": by, "text": text, "undoable": undoable, "revision": shown.number - stale}
                decision = world.decide(self.item, action, "Change it.", **options).decisions.last()
                assert not stale
                if action == "approve":
                    self.approved_texts[decision.pk] = text or shown.text

        @rule(by=person, move=st.sampled_from(["undo", "undo", "retry", "edit", "restore", "cancel"]))
        def handle(self, by, move):
            item = self.item
            with suppress(Refused):
                if move == "undo" and item.pending:
                    workflow.undo(by, item.pending)
                elif move == "edit":
                    workflow.edit(by, item, revision=item.shown.number, text="Written by hand.")
                elif move == "restore":
                    workflow.restore(by, item, revision=item.shown.number, number=1)
                elif move in ("retry", "cancel"):
                    getattr(workflow, move)(by, item)

        @invariant()
        def unfinished_work_has_exactly_one_step(self):
            item = self.item
            assert item.steps.count() == (item.state in WORKING or item.pending_id is not None)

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

    return Machine


def test_no_order_of_events_breaks_a_promise(world, receiver):
    world.hook(receiver)
    world.pipeline("two-approvals", approvals=2, max_rejections=2)
    world.submitter  # noqa: B018  Made before the first savepoint, so that it outlives each run.
    limits = settings(
        max_examples=15,
        stateful_step_count=20,
        deadline=None,
        derandomize=True,
        suppress_health_check=list(HealthCheck),
    )
    run_state_machine_as_test(machine_for(world), settings=limits)
