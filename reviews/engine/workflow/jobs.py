"""The steps that move an item: one turn of the loop, and the end of an undo window."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import timedelta
from typing import TypeVar

from django.conf import settings
from django.db import connections

from agents.critics import run_critic
from agents.critics.base import CriticSpec
from agents.faults import LastingFault, PassingFault
from agents.loop import Criticise, Write, next_action
from agents.transcript import Critique
from agents.words import storable
from agents.writers.base import Written
from reviews.engine.providers import budgets
from reviews.engine.providers.calls import Calls
from reviews.engine.steps.job import Hold, Later
from reviews.models import Item, ModelCall, Step, records

from . import deciding, drafting
from .item_steps import ItemJob
from .transcripts import recipe_for, transcript_of

T = TypeVar("T")
Setback = Hold | PassingFault | LastingFault


class DraftJob(ItemJob):
    """Writes one draft, or runs its critics side by side, as the loop asks."""

    deadline = timedelta(hours=6)  # A writer with tools makes many calls, each under its own deadline.
    written: Written | None = None

    def __init__(self, step: Step, *, false_claim_rate: Callable[[Item, int], float | None]) -> None:
        super().__init__(step)
        self.look_up_rate = false_claim_rate

    def prepare(self) -> None:
        self.item = records.item(self.step.item_id or 0)
        self.log_fields["item"] = self.item.public_id
        self.transcript = transcript_of(self.item)
        self.recipe = recipe_for(self.item, self.transcript)
        self.action = next_action(self.recipe, self.transcript)
        spec = self.item.spec
        self.calls = Calls(
            self.item.team, provider=spec.provider, model=spec.model, item=self.item, held_by=self.step.held_by
        )
        self.critiques: list[Critique] = []
        self.setbacks: dict[str, Setback] = {}
        """By critic; the writer's is under the empty string."""
        self.false_claim_rate = None
        if isinstance(self.action, Criticise) and any(critic.kind == "code" for critic in self.action.critics):
            self.false_claim_rate = self.look_up_rate(self.item, self.action.draft.number)
        if hold := budgets.hold_for(self.item):
            self.setbacks[""] = hold

    def call(self) -> None:
        if self.setbacks:
            return
        if isinstance(self.action, Write):
            self.written = self._attempt("", self._write, self.action)
        elif isinstance(self.action, Criticise):
            self._criticise(self.action)

    def record(self) -> None:
        self.calls.save()

    def finish(self) -> Later | None:
        item = self.locked
        waits = self._store(item)
        if not waits:
            return None
        setback = next((wait for wait in waits if isinstance(wait, Hold)), waits[0])
        if isinstance(setback, Hold):
            drafting.wait(item, str(setback))
            return setback.later
        drafting.wait(item, f"Trying again shortly. {storable(str(setback))}")
        asked = max(wait.retry_after or 0 for wait in waits if isinstance(wait, PassingFault))
        return Later.retry(min(2**self.step.failures, 60), at_least=asked)

    def give_up(self, cause: str) -> None:
        item = self.locked
        drafting.fail(item, cause)

    def _store(self, item: Item) -> list[Setback]:
        """Store what was done and move the item on, unless some of the work is worth waiting for."""
        waits = [setback for setback in self.setbacks.values() if self._worth_waiting(setback)]
        causes = {who: self._cause(setback) for who, setback in self.setbacks.items() if setback not in waits}
        if isinstance(self.action, Criticise):
            errors = [Critique(critic=slug, outcome="error", error=cause) for slug, cause in causes.items()]
            drafting.add_critiques(item, self.action.draft.number, [*self.critiques, *errors])
        elif isinstance(self.action, Write) and self.written:
            provider, model = self.calls.resolve("", "") if any(call.provider for call in self.calls.log) else ("", "")
            drafting.add_draft(item, self.action, self.written, provider=provider, model=model)
        if "" in causes:
            drafting.fail(item, causes[""])
        elif not waits:
            drafting.advance(item)
        return waits

    def _worth_waiting(self, setback: Setback) -> bool:
        attempts_left = self.step.failures + 1 < settings.REDRAFT_MODEL_ATTEMPTS
        return isinstance(setback, Hold) or (isinstance(setback, PassingFault) and attempts_left)

    def _cause(self, setback: Setback) -> str:
        tried = f" Tried {self.step.failures + 1} times." if isinstance(setback, PassingFault) else ""
        return storable(f"{setback}{tried}")

    def _write(self, action: Write) -> Written:
        assert self.recipe.writer
        number = len(self.transcript.drafts) + 1
        context = self.calls.context("write", revision_number=number)
        written = self.recipe.writer.write(self.recipe.assignment(self.transcript, action), context)
        if written.usage:
            # A remote agent calls its own models; what it says they cost counts toward the budget.
            spent = written.usage.model_dump(exclude={"calls"})
            labels = {"purpose": "write", "revision_number": number, "model": self.recipe.writer.kind}
            self.calls.log.append(
                ModelCall(
                    team=self.item.team, item=self.item, pipeline=self.item.pipeline, messages=[], **labels, **spent
                )
            )
        return written

    def _criticise(self, action: Criticise) -> None:
        def check(critic: CriticSpec) -> Critique:
            context = self.calls.context("check", critic=critic.slug, revision_number=action.draft.number)
            context = replace(context, false_claim_rate=self.false_claim_rate)
            return run_critic(critic, self.recipe.case(self.transcript, action.draft), context)

        def in_thread(critic: CriticSpec) -> Critique | None:
            try:
                return self._attempt(critic.slug, check, critic)
            finally:
                connections.close_all()

        first, *others = action.critics
        with ThreadPoolExecutor(max(len(others), 1)) as pool:
            later = pool.map(in_thread, others)
            self.critiques = list(filter(None, [self._attempt(first.slug, check, first), *later]))

    def _attempt(self, who: str, work: Callable[..., T], argument: object) -> T | None:
        try:
            return work(argument)
        except (Hold, PassingFault, LastingFault) as setback:
            self.setbacks[who] = setback
            return None


class SettleJob(ItemJob):
    """Lets a decision take effect when its undo window ends."""

    def finish(self) -> None:
        item = self.locked
        deciding.settle(item)

    def give_up(self, cause: str) -> Later:
        # A person's decision is never dropped.
        self.step.takeovers = 0
        return Later.retry(60)
