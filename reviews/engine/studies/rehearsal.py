"""The loop on some inputs, as far as the point where a person would be asked. No item is made."""

import time
from dataclasses import dataclass, replace
from typing import Any

from agents.context import Context
from agents.faults import Fault
from agents.library.calls import Retries
from agents.library.run import Run
from agents.models.base import Model, Reply, Request
from agents.recipe import Recipe
from agents.transcript import Content, Draft
from agents.writers.base import Assignment
from reviews.core.specs import PipelineSpec
from reviews.engine.knowledge.looking_up import Search
from reviews.engine.providers import throttle
from reviews.engine.providers.calls import Calls
from reviews.engine.workflow.previews import Preview
from reviews.engine.workflow.transcripts import inputs_for
from reviews.models import Item, Pipeline

RETRIES = Retries(limit=3, backoff=1)


class Rehearsal(Run):
    """Its calls gather in `calls.log`, for the caller to store."""

    reason = ""
    """Why the loop stopped, or `failed`."""
    cause = ""
    draft: Draft | None = None
    """The one that a person would be shown."""
    seconds = 0.0
    writing: Preview | None = None

    def __init__(
        self, recipe: Recipe, inputs: dict[str, Any], calls: Calls, purpose: str, retries: Retries = RETRIES
    ) -> None:
        super().__init__(recipe, inputs_for(recipe, inputs), waiting_context(calls, purpose), retries)
        self.logged, self.purpose = calls, purpose

    def look_up(self, spec: PipelineSpec, pipeline: Pipeline | None, item: Item | None = None) -> None:
        """Find its passages and examples as for a real item. `item` is the past one whose inputs these are."""
        self.background = Search(self.logged, spec, self.recipe, pipeline).for_inputs(self.inputs, item).background

    def play(self) -> None:
        """A provider that is paused or missing raises its `Hold`."""
        start = time.monotonic()
        try:
            result = self.until_decided(None)
        except Fault as fault:
            self.reason, self.cause = "failed", str(fault)
        else:
            self.reason, self.draft = result.reason, result.draft
            self.cause = " ".join(critique.error for critique in result.draft.critiques if critique.error)
        finally:
            self.seconds = time.monotonic() - start
            self._log_remote_writer()

    def writing_context(self, assignment: Assignment) -> Context:
        self.writing = Preview(assignment)
        return replace(super().writing_context(assignment), preview=self.writing.open)

    def add(self, content: Content, **fields: Any) -> Draft:
        self.writing = None
        return super().add(content, **fields)

    def _log_remote_writer(self) -> None:
        """A remote agent calls its own models, and says what they cost."""
        writer = self.recipe.writer
        if writer and not writer.max_calls():
            for used in (call for call in self.calls if call.by == "writer"):
                spent = {"input_tokens": used.input_tokens, "output_tokens": used.output_tokens, "cost": used.cost}
                self.logged.add(purpose=self.purpose, model=writer.kind, messages=[], **spent)


def waiting_context(calls: Calls, purpose: str) -> Context:
    """Its calls wait for their turn within a provider's limits, where a step would be put off."""
    context = calls.context(purpose)
    return replace(context, model=lambda provider, name: _Waiting(context.model(provider, name)))


@dataclass(frozen=True)
class _Waiting:
    model: Model

    def complete(self, request: Request) -> Reply:
        while True:
            try:
                return self.model.complete(request)
            except throttle.NoRoom:
                time.sleep(throttle.RECHECK_SECONDS)
