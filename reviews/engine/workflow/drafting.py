"""The transitions that the loop makes. Each expects a locked item."""

from collections.abc import Iterable

from agents.context import Context
from agents.critics import run_critic
from agents.critics.base import CriticSpec
from agents.faults import LastingFault
from agents.loop import AskHuman, Criticise, Write, next_action
from agents.models.base import Model
from agents.transcript import Critique, Draft, Transcript
from agents.writers.base import Written
from reviews.core.event_types import EventType
from reviews.engine import events
from reviews.models import Item, Reason, Revision, State, records

from . import auto_approval, item_steps
from .approving import approve_automatically
from .moves import add_revision, move, present, store_critiques, update
from .transcripts import recipe_for, transcript_of

INLINE_CHARACTERS = 5000
"""Free checks of a longer draft can take seconds, which is too long to hold the write lock."""


def advance(item: Item) -> None:
    """Do what the loop asks next. Free checks of a short draft run here and now; anything slow becomes a step."""
    transcript = transcript_of(item)
    match next_action(recipe_for(item, transcript), transcript):
        case Criticise(draft=draft, critics=critics) if is_short(draft) and all(critic.free for critic in critics):
            add_critiques(item, draft.number, check_for_free(item, transcript, draft, critics))
            advance(item)
        case Criticise() | Write() as action:
            move(item, State.DRAFTING if isinstance(action, Write) else State.CHECKING)
            item_steps.enqueue(item_steps.DRAFT, item)
        case AskHuman(reason=reason, draft=draft):
            revision = records.revision(item.pk, draft.number)
            if reason == Reason.PASSED and auto_approval.admits(item, revision):
                approve_automatically(item, revision)
            else:
                present(item, revision, reason)
        case _:
            move(item, State.AWAITING_REVISION)


def is_short(draft: Draft) -> bool:
    return len(draft.text) + sum(map(len, draft.files.values())) <= INLINE_CHARACTERS


def check_for_free(item: Item, transcript: Transcript, draft: Draft, critics: Iterable[CriticSpec]) -> list[Critique]:
    """Run those of `critics` that make no outside call. Nothing is stored."""
    free = [critic for critic in critics if critic.free]
    try:
        case = item.pinned.recipe.case(transcript, draft)
    except LastingFault as fault:
        return [Critique(critic=critic.slug, outcome="error", error=str(fault)) for critic in free]
    return [run_critic(critic, case, Context(model=_no_model)) for critic in free]


def _no_model(provider: str, name: str) -> Model:
    raise LastingFault("A free check cannot call a model.")


def add_draft(item: Item, action: Write, written: Written, *, provider: str, model: str) -> None:
    add_revision(
        item,
        parent=records.revision(item.pk, action.base.number) if action.base else None,
        origin=Revision.Origin.MODEL,
        purpose=action.purpose,
        provider=provider,
        model=model[:200],
        text=written.text,
        files=written.files,
        report=written.report,
        trace=written.trace,
    )


def add_critiques(item: Item, number: int, critiques: list[Critique]) -> None:
    if critiques:
        store_critiques(item, records.revision(item.pk, number), critiques)
    for critique in critiques:
        if claims := critique.evidence.get("false_claims"):
            events.record(EventType.ITEM_FALSE_CLAIM, item, revision=number, critic=critique.critic, claims=claims)


def wait(item: Item, reason: str) -> None:
    if item.detail != reason:
        update(item, detail=reason)


def fail(item: Item, cause: str) -> None:
    move(item, State.FAILED, detail=cause)
    events.record(EventType.ITEM_FAILED, item, cause=cause)
