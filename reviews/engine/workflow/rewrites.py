"""Rewriting one passage for a reviewer, who may take the result into their edit. The item itself does not change."""

from dataclasses import replace
from typing import Any

from django.db import transaction
from django.db.models import QuerySet

from agents.critics.comments import UNCHANGED
from agents.faults import Fault
from agents.loop import Write
from agents.models.streams import LiveText
from agents.passages import Region, grow
from agents.recipe import FRESH_TEMPERATURE
from agents.references import quote_whole
from agents.scope import Passage
from agents.transcript import Comment, Content, Draft
from agents.writers.passage import rewrite_passage
from reviews.core import limits
from reviews.core.errors import Conflict, Invalid
from reviews.engine.providers import budgets
from reviews.engine.providers.calls import Calls, cause_of, resolve
from reviews.engine.providers.outages import ServerFailed
from reviews.engine.steps import queue
from reviews.engine.steps.job import Hold, Lane, Obsolete, StepKind
from reviews.models import Item, Membership, State, Step
from reviews.models.review import Rewrite

from . import comment_checks, drafting
from .eligibility import require_reviewer
from .item_steps import ItemJob
from .moves import expect, lock_for, read_for
from .transcripts import transcript_of

REWRITE = StepKind("rewrite", Lane.MODEL)
GROUP = "rewrites"
"""A group of their own has threads whatever else is queued, so a person never waits behind drafting."""

BUILT_IN = {"Shorter": "Say the same in fewer words.", "Clearer": "Say the same in plain, simple words."}


def model_for(item: Item) -> tuple[str, str] | None:
    """The writer's provider and model, or else a critic's. None when the pipeline asks no model."""
    spec = item.spec
    if spec.writer_asks_model:
        return spec.provider, spec.model
    judge = comment_checks.judge_of(item.pinned) if item.version else None
    if judge is None:
        return None
    return resolve({}, (spec.provider, spec.model), judge.provider, judge.model)


def offered(item: Item) -> list[str]:
    """The instructions that take one click; none when the pipeline has no model."""
    return [*BUILT_IN, *item.spec.rewrite_instructions] if model_for(item) else []


def ask(
    member: Membership, item: Item, draft: Content, region: Region, instruction: str, *, again: bool = False
) -> None:
    """`draft` is as the reviewer has it. Their earlier rewrite on this item, if any, is dropped."""
    item = read_for(member, item)
    require_reviewer(member, item)
    limits.check(draft.text, field="text")
    limits.check(instruction, field="instruction", limit=limits.COMMENT)
    if not instruction.strip():
        raise Invalid("Say how the passage should change.", field="instruction")
    if not model_for(item):
        raise Conflict("This pipeline has no model that could rewrite a passage.")
    if item.pinned.recipe.budget(transcript_of(item, with_background=False)).spent:
        raise Conflict("This item has spent its budget, so edit the passage yourself.")
    if cause := budgets.why_no_more(item):
        raise Conflict(cause)
    field, format = region.field, item.spec.shape.of(draft.fields).format_of(region.field)
    (start, end), *_ = grow(draft.parts[field], [region.span], format) or [region.span]
    with transaction.atomic():
        item = lock_for(member, item)
        expect(item, State.IN_REVIEW)
        discard(member, item)
        rewrite = Rewrite.objects.create(
            item=item, user=member.user, text=draft.text, field=field, start=start, end=end, instruction=instruction
        )
        step = queue.build(REWRITE, group=GROUP, rewrite=rewrite.pk, again=again)
        step.item, step.watched = item, True
        queue.enqueue_all([step])


def discard(member: Membership, item: Item) -> None:
    """Its call ends with its step."""
    if rewrite := Rewrite.objects.filter(item=item, user=member.user_id).first():
        steps_of(rewrite).delete()
        rewrite.delete()


def steps_of(rewrite: Rewrite) -> QuerySet[Step]:
    return Step.objects.filter(item=rewrite.item_id, kind=REWRITE.name, args__rewrite=rewrite.pk)


class RewriteJob(ItemJob):
    """It is tried once: the person is waiting, and can ask again."""

    calls: Calls | None = None
    live: LiveText | None = None

    def prepare(self) -> None:
        self.row = Rewrite.objects.filter(pk=self.step.args["rewrite"])
        self.replacement: str | None = None
        self.error = ""
        self.rewrite = self.row.first()
        if self.rewrite is None:
            raise Obsolete
        self.item = item = Item.objects.with_versions().select_related("team").get(pk=self.rewrite.item_id)
        self.transcript = transcript_of(item)
        self.shown = item.shown.number if item.shown else None
        provider, model = model_for(item) or ("", "")
        self.calls = Calls(item.team, provider=provider, model=model, item=item, patient=True, stopped=self.stopped)

    def call(self) -> None:
        assert self.rewrite
        assert self.calls
        instruction = BUILT_IN.get(self.rewrite.instruction, self.rewrite.instruction)
        passage = Passage(span=self.rewrite.span, field=self.rewrite.field, comments=(Comment(text=instruction),))
        action = Write("redraft", Draft(number=0, **dict(self.rewrite.content)), (passage,))
        self.live = LiveText()
        context = replace(self.calls.context("rewrite", revision_number=self.shown), preview=lambda region: self.live)
        try:
            assignment = self.item.pinned.recipe.assignment(self.transcript, action)
            self.calls.parts.expect(quote_whole(assignment.references.whole))
            if self.step.args["again"]:
                assignment = assignment.model_copy(update={"temperature": FRESH_TEMPERATURE})
            self.replacement = rewrite_passage(assignment, passage, context)
        except (Hold, ServerFailed, Fault) as setback:
            self.error = cause_of(setback)
            return
        if self.replacement is None:
            self.error = "The model gave no new words for this passage alone."
        elif self.replacement == self.rewrite.passage:
            self.error = UNCHANGED

    def preview(self) -> dict[str, Any]:
        return {"text": self.live.text if self.live else ""}

    def record(self) -> None:
        drafting.log_and_charge(self.locked, self.calls)

    def finish(self) -> None:
        self.row.update(replacement=None if self.error else self.replacement, error=self.error)

    def give_up(self, cause: str) -> None:
        Rewrite.objects.filter(pk=self.step.args["rewrite"]).update(error=cause)
