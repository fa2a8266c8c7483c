"""An item's round of writing and checking, worked on in memory."""

from collections.abc import Iterable

from agents.context import Context
from agents.critics import run_critic
from agents.critics.base import CriticSpec
from agents.faults import LastingFault
from agents.loop import Action, Criticise, Write, next_action
from agents.models.base import Model
from agents.transcript import Content, Critique, Draft, Transcript
from agents.writers.base import Written
from reviews.core.event_types import EventType
from reviews.engine import events
from reviews.engine.knowledge.looking_up import Found
from reviews.models import Item, ModelCall, Revision

from .moves import LockedItem, store_critiques
from .transcripts import as_draft, recipe_for, transcript_of

QUICK_CHARACTERS = 5000
"""Free checks of a longer draft can take seconds, so they get a turn of their own, after it is stored."""


class Round:
    """The transcript is read once. Results are added to it as they come, and `save` stores those that are new.

    It cannot go stale in a worker: whatever else adds to an item's transcript first deletes the item's step.
    """

    def __init__(self, item: Item) -> None:
        self.item = item
        self.revisions = {revision.number: revision for revision in item.revisions.defer("trace")}
        self.transcript = transcript_of(item, self.revisions.values(), with_background=False)
        self.found: Found | None = None
        if found := Found.of(item):
            self.take(found)
        self.recipe = recipe_for(item, self.transcript)
        self._new_revisions: list[Revision] = []
        self._new_critiques: list[tuple[Revision, list[Critique]]] = []

    def next_action(self) -> Action:
        """What the loop asks for. Free checks of a short draft are run on the way."""
        while True:
            action = next_action(self.recipe, self.transcript)
            if not (isinstance(action, Criticise) and action.critics[0].free and is_short(action.draft)):
                return action
            self.add_critiques(action.draft, check_for_free(self.item, self.transcript, action.draft, action.critics))

    def take(self, found: Found) -> None:
        self.found = found
        self._change(background=found.background)

    def add_draft(self, action: Write, written: Written, *, provider: str, model: str) -> None:
        parent = self.revisions[action.base.number] if action.base else None
        revision = Revision(
            item_id=self.item.pk,
            number=len(self.revisions) + 1,
            parent=parent,
            origin=Revision.Origin.MODEL,
            purpose=action.purpose,
            provider=provider,
            model=model[:200],
            scope=written.scope,
            trace=written.trace,
            **dict(written.content),
        )
        self.revisions[revision.number] = revision
        self._new_revisions.append(revision)
        self._change(drafts=(*self.transcript.drafts, as_draft(revision, parent.number if parent else None)))

    def add_critiques(self, draft: Draft, critiques: list[Critique]) -> None:
        checked = draft.model_copy(update={"critiques": (*draft.critiques, *critiques)})
        self._change(drafts=tuple(checked if each.number == draft.number else each for each in self.transcript.drafts))
        self._new_critiques.append((self.revisions[draft.number], critiques))

    def add_usage(self, calls: Iterable[ModelCall]) -> None:
        for call in calls:
            self._change(usage=self.transcript.usage.plus(call.input_tokens, call.output_tokens, call.cost))

    def save(self, item: LockedItem) -> None:
        for revision in self._new_revisions:
            revision.save()
        for revision, critiques in self._new_critiques:
            store_critiques(item, revision, critiques)
            for critique in critiques:
                if critique.false_claims:
                    facts = {"revision": revision.number, "critic": critique.critic, "claims": critique.false_claims}
                    events.record(EventType.ITEM_FALSE_CLAIM, item, actor=None, **facts)
        self._new_revisions, self._new_critiques = [], []

    def _change(self, **parts: object) -> None:
        self.transcript = self.transcript.model_copy(update=parts)


def is_short(content: Content) -> bool:
    return len(content.full_text) <= QUICK_CHARACTERS


def check_for_free(item: Item, transcript: Transcript, draft: Draft, critics: Iterable[CriticSpec]) -> list[Critique]:
    """Run critics that make no outside call. Nothing is stored."""
    try:
        case = item.pinned.recipe.case(transcript, draft)
    except LastingFault as fault:
        return [Critique(critic=critic.slug, outcome="error", error=str(fault)) for critic in critics]
    return [run_critic(critic, case, Context(model=_no_model)) for critic in critics]


def _no_model(provider: str, name: str) -> Model:
    raise LastingFault("A free check cannot call a model.")
