"""The job that takes an item through a round: write, check, rewrite, until a person is due."""

from collections.abc import Callable
from dataclasses import replace
from datetime import timedelta
from functools import cached_property
from typing import Any

from django.conf import settings
from django.utils import timezone

from agents.critics import run_critic
from agents.critics.base import Case, CriticSpec
from agents.critics.llm import LlmCritic
from agents.faults import Fault, PassingFault
from agents.loop import Action, Criticise, Write
from agents.transcript import Critique
from agents.values import Value
from agents.writers.base import Written
from reviews.engine.knowledge import looking_up
from reviews.engine.knowledge.looking_up import Found
from reviews.engine.providers import budgets, outages
from reviews.engine.providers.calls import Calls, cause_of
from reviews.engine.providers.outages import Blame, ServerFailed
from reviews.engine.steps.job import Hold, Later, Obsolete
from reviews.models import Item, Step

from . import drafting
from .item_steps import ItemJob, undo_key
from .previews import Preview
from .rounds import Round

LONGEST_GAP_SECONDS = 300
UNDO_RECHECK = timedelta(seconds=5)
"""The end of the undo window releases the step. This covers an end that comes late."""

Setback = Hold | ServerFailed | Fault
FalseClaimRate = Callable[[Item, int], float | None]
"""For an item and a draft's number: how often the reports of whoever wrote it have proved false."""


class NewDraft(Value):
    """What one turn has written."""

    number: int
    draft: Written
    by: tuple[str, str]
    """The provider and the model. Both are empty when none was asked."""


class DraftJob(ItemJob):
    """Each turn writes one draft, or runs its critics side by side, and stores the result before the next begins.

    A redraft may begin in its rejection's undo window. Until that ends the draft is kept in the step, and goes with it.
    """

    deadline = timedelta(hours=6)  # A writer with tools makes many calls, each under its own deadline.

    action: Action | None = None
    calls: Calls | None = None
    writing: Preview | None = None
    looked_up: Found | None = None
    """What this job has found, until that is stored."""
    checking: frozenset[str] | set[str] = frozenset()

    def __init__(self, step: Step, *, false_claim_rate: FalseClaimRate) -> None:
        super().__init__(step)
        self._look_up_rate = false_claim_rate

    @cached_property
    def round(self) -> Round:
        item = Item.objects.with_versions().select_related("team").filter(pk=self.step.item_id or 0).first()
        if item is None:
            raise Obsolete
        self.log_fields["item"] = item.public_id
        self.known = item
        return Round(item)

    def prepare(self) -> None:
        if self.calls:
            self.calls.next_turn()
        item = self.round.item
        # A pause or a new budget holds from the next turn on, and the last turn's lock has just read them.
        newest = self.locked if self.action else item
        self.action = self.action or self.round.next_action()
        hold = budgets.admit(newest, self.step) if drafting.needs_worker(self.action) else None
        self.waits: list[Hold | Fault] = [hold] if hold else []
        self.failure = ""
        self.victims: set[int] = set()
        self.written: NewDraft | None = None
        self.calls = self.calls or Calls(
            item.team, provider=item.spec.provider, model=item.spec.model, item=item, stopped=self.stopped
        )
        self.false_claim_rate = None
        if isinstance(self.action, Criticise) and any(critic.checks_reports for critic in self.action.critics):
            self.false_claim_rate = self._look_up_rate(item, self.action.draft.number)

    def call(self) -> None:
        assert self.action
        assert self.calls
        if self.waits:
            return
        self._look_up(self.action, self.calls)
        if isinstance(self.action, Write):
            self._write(self.action, self.calls)
        elif isinstance(self.action, Criticise):
            self._criticise(self.action, self.calls)
        self.round.add_usage(self.calls.log)
        if not (self.waits or self.failure):
            self.action = self.round.next_action()

    def preview(self) -> dict[str, Any]:
        return {"checking": sorted(self.checking.copy()), **(self.writing.as_json() if self.writing else {})}

    def record(self) -> None:
        drafting.log_and_charge(self.locked, self.calls)

    def finish(self) -> Later | None:
        assert self.action
        if self.looked_up and not self.waits:
            self.looked_up.save(self.locked)
            self.looked_up = None
        if pending := self.locked.pending:
            written = self.written.model_dump(mode="json") if self.written else {}
            self.step.args = {"written": written, "preview": self.preview()}
            return Later(max(pending.effective_at, timezone.now()) + UNDO_RECHECK, held_by=undo_key(self.locked))
        self.step.args = {}
        self.round.save(self.locked)
        if self.failure:
            drafting.fail(self.locked, self.failure)
            return None
        if self.waits:
            drafting.revive(self.victims)
            return self._wait()
        drafting.follow(self.locked, self.round, self.action)
        return Later.at_once() if drafting.needs_worker(self.action) else None

    def give_up(self, cause: str) -> None:
        if not self.locked.pending_id:
            drafting.fail(self.locked, cause)

    def _look_up(self, action: Action, calls: Calls) -> None:
        item, round = self.round.item, self.round
        if round.found is None and looking_up.is_needed(item.spec) and drafting.needs_worker(action):
            search = looking_up.Search(calls, item.spec, round.recipe, item.pipeline)
            self.looked_up = search.for_inputs(item.inputs, item, with_examples=isinstance(action, Write))
            round.take(self.looked_up)
        if round.found:
            round.found.log_apart(calls, round.recipe)

    def _write(self, action: Write, calls: Calls) -> None:
        number = len(self.round.transcript.drafts) + 1
        kept = self.step.args.get("written", {})
        if kept.get("number") == number:
            self.written = NewDraft.model_validate(kept)
        else:
            try:
                self.written = self._ask_writer(action, number, calls)
            except (Hold, ServerFailed, Fault) as setback:
                self.failure = self._give_up_or_wait(setback)
                return
        provider, model = self.written.by
        self.round.add_draft(action, self.written.draft, provider=provider, model=model)

    def _ask_writer(self, action: Write, number: int, calls: Calls) -> NewDraft:
        writer = self.round.recipe.writer
        assert writer
        assignment = self.round.recipe.assignment(self.round.transcript, action)
        if self.round.found:
            assignment = assignment.model_copy(update={"examples": self.round.found.examples_to_show()})
        self.writing = Preview(assignment)
        context = calls.context("write", patient=len(action.scope) > 1, revision_number=number)
        draft = writer.fulfil(assignment, replace(context, preview=self.writing.open))
        asked_model = any(call.purpose == "write" for call in calls.log)
        if draft.usage:
            # A remote agent calls its own models; what it says they cost counts toward the budget.
            spent = draft.usage.model_dump(exclude={"calls", "unpriced_tokens"})
            calls.add(purpose="write", model=writer.kind, messages=[], revision_number=number, **spent)
        return NewDraft(number=number, draft=draft, by=calls.resolve("", "") if asked_model else ("", ""))

    def _criticise(self, action: Criticise, calls: Calls) -> None:
        self.writing = None
        self.checking = running = {critic.slug for critic in action.critics}

        def check(critic: CriticSpec) -> Critique | Setback:
            context = calls.context("check", critic=critic.slug, revision_number=action.draft.number)
            try:
                case = self.round.recipe.case(self.round.transcript, action.draft)
                self._expect_repeats(calls, critic, case)
                return run_critic(critic, case, replace(context, false_claim_rate=self.false_claim_rate))
            except (Hold, ServerFailed, Fault) as setback:
                return setback
            finally:
                running.discard(critic.slug)

        answers = calls.context("check").side_by_side(check, action.critics)
        critiques = []
        for critic, answer in zip(action.critics, answers, strict=True):
            if isinstance(answer, Critique):
                critiques.append(answer)
            elif cause := self._give_up_or_wait(answer):
                critiques.append(critic.error(cause))
        self.round.add_critiques(action.draft, critiques)

    def _expect_repeats(self, calls: Calls, critic: CriticSpec, case: Case) -> None:
        """What many prompts would repeat is logged once."""
        if isinstance(critic, LlmCritic):
            for text in critic.standing_text(case):
                calls.parts.expect(text)
            for text in (case.task, case.draft.labelled_text):
                calls.parts.expect(text, item_id=self.round.item.pk)

    def _give_up_or_wait(self, setback: Setback) -> str:
        """The cause to report if trying again is of no use. Otherwise the turn waits, and the cause is empty."""
        attempts = self.step.failures + 1
        if isinstance(setback, ServerFailed):
            verdict = outages.blame(setback.call)
            is_hopeless = outages.is_hopeless(setback, verdict, attempts=attempts)
            setback = self._pause(setback) if verdict == Blame.SERVER else setback.fault
        elif isinstance(setback, PassingFault):
            is_hopeless = attempts >= settings.REDRAFT_MODEL_ATTEMPTS
        else:
            is_hopeless = isinstance(setback, Fault)
        if not is_hopeless:
            self.waits.append(setback)
            return ""
        cause = cause_of(setback)
        return f"{cause} Tried {attempts} times." if isinstance(setback, PassingFault) else cause

    def _pause(self, failed: ServerFailed) -> Hold:
        assert self.calls
        self.victims |= outages.victims(failed.call)
        provider = self.calls.providers[failed.call.provider]
        return self.calls.gate.close(provider, failed.call.model, failed.fault)

    def _wait(self) -> Later:
        for setback in self.waits:
            if isinstance(setback, Hold):
                drafting.wait(self.locked, setback.cause)
                return setback.later
        drafting.wait(self.locked, f"Trying again shortly. {cause_of(self.waits[0])}")
        asked = max(getattr(fault, "retry_after", None) or 0 for fault in self.waits)
        return Later.retry(min(2**self.step.failures, LONGEST_GAP_SECONDS), at_least=asked)
