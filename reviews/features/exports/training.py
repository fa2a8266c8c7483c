"""What reviewers decided, as examples to train a model on. Only a person's approval that took effect makes one."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from django.db.models import Exists, OuterRef, Prefetch, QuerySet

from agents.actions import Write
from agents.faults import Fault
from agents.transcript import Transcript
from reviews.core.specs import SAMPLE_PROVIDER
from reviews.core.values import canonical_text
from reviews.engine.knowledge.looking_up import references_found
from reviews.engine.workflow.transcripts import inputs_of
from reviews.models import Action, Decision, Item, Revision, State

from .lines import json_line
from .paging import each


class Example(NamedTuple):
    prompt: list[dict[str, Any]]
    approved: str
    worse: list[str]


def approved_by_people(items: QuerySet[Item]) -> QuerySet[Item]:
    approvals = Decision.objects.approvals().filter(item=OuterRef("pk"))
    samples = Revision.objects.filter(item=OuterRef("pk"), provider=SAMPLE_PROVIDER)
    return items.filter(Exists(approvals), ~Exists(samples), state=State.APPROVED, kind=Item.Kind.DRAFT)


def as_chats(items: QuerySet[Item]) -> Iterator[str]:
    for example in _examples(items):
        yield json_line({"messages": [*example.prompt, *_answer(example.approved)]})


def as_preferences(items: QuerySet[Item]) -> Iterator[str]:
    for example in _examples(items):
        pair = {"input": {"messages": example.prompt}, "preferred_output": _answer(example.approved)}
        for text in example.worse:
            yield json_line(pair | {"non_preferred_output": _answer(text)})


def _answer(text: str) -> list[dict[str, str]]:
    return [{"role": "assistant", "content": text}]


def _examples(items: QuerySet[Item]) -> Iterator[Example]:
    related = [
        Prefetch("revisions", Revision.objects.defer("trace")),
        Prefetch("decisions", Decision.objects.standing()),
    ]
    for item in each(approved_by_people(items).prefetch_related("version", *related)):
        revisions = {revision.pk: revision for revision in item.revisions.all()}
        approved = revisions[item.shown_id or 0]
        # A draft made of files has no one answer, and one that the demo brought is no one's work.
        if approved.files or not approved.text.strip() or item.spec.provider == SAMPLE_PROVIDER:
            continue
        prompt = _prompt(item)
        if prompt:
            texts = dict.fromkeys(revision.text for revision in _passed_over(item, revisions))
            worse = [text for text in texts if text.strip() not in ("", approved.text.strip())]
            yield Example(prompt, approved.text, worse)


def _passed_over(item: Item, revisions: dict[int, Revision]) -> Iterator[Revision]:
    """The drafts that a person rejected, and the one that they edited into the approved text."""
    for decision in item.decisions.all():
        if decision.action == Action.REJECT and decision.latest > item.redone_after:
            yield revisions[decision.seen_id]
            yield revisions[decision.result_id]
    revision = revisions[item.shown_id or 0]
    edited = False
    while revision.origin in (Revision.Origin.HUMAN, Revision.Origin.RESTORED) and revision.parent_id:
        edited |= revision.origin == Revision.Origin.HUMAN
        revision = revisions[revision.parent_id]
    if edited:
        yield revision


def _prompt(item: Item) -> list[dict[str, Any]]:
    """What the writer was first asked; for a pipeline without a task, the inputs."""
    recipe = item.pinned.recipe
    if not item.inputs and (recipe.inputs or not recipe.task.strip()):
        return []
    if not recipe.task.strip():
        return [{"role": "user", "content": "\n\n".join(f"{k}: {canonical_text(v)}" for k, v in item.inputs.items())}]
    try:
        return recipe.assignment(
            Transcript(inputs=inputs_of(item), background=references_found(item)), Write("first")
        ).messages()
    except Fault:
        return []
