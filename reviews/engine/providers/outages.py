"""Whether a failed call is the item's own fault or the server's. Vendors reword their errors, so the log decides.

A spend cap and a bad prompt are both a 400. They differ in what happens to other items meanwhile.
"""

from datetime import datetime, timedelta
from enum import Enum, auto

from django.conf import settings
from django.db.models import QuerySet
from django.utils import timezone

from agents.faults import Fault, LastingFault, Postponed
from reviews.models import ModelCall

WINDOW = timedelta(hours=1)
"""Older calls say nothing about the server now."""
OUTAGE_ITEMS = 2
OUTAGE_CALLS = 5
"""A busy server fails a few calls in a row by chance."""
LONE_ATTEMPTS = 3
"""A refusal is repeated this often, which gives other items time to show that it is not about this one."""
RATE_LIMIT = "http-429"
"""It says nothing of the item that met it, so it uses no attempts."""


class ServerFailed(Postponed):
    """An item's call failed in a way that may be an outage. `blame` tells."""

    def __init__(self, call: ModelCall, fault: Fault) -> None:
        super().__init__(str(fault))
        self.call, self.fault = call, fault


class Blame(Enum):
    ITEM = auto()
    """It failed before, and the model has answered since."""
    SERVER = auto()
    """Different items fail in the same way, and nothing succeeds."""
    UNCLEAR = auto()
    """Other items fail too, but too few so far."""
    ALONE = auto()
    """Nothing else has been tried since it began to fail."""


def is_hopeless(failed: ServerFailed, verdict: Blame, *, attempts: int) -> bool:
    """Whether to give the call up. One that may work later is given up only while the model answers others."""
    if isinstance(failed.fault, LastingFault):
        return verdict == Blame.ITEM or (verdict == Blame.ALONE and attempts >= LONE_ATTEMPTS)
    if verdict != Blame.ITEM or failed.fault.kind == RATE_LIMIT:
        return False
    return min(attempts, _attempts_that_count(failed.call)) >= settings.REDRAFT_MODEL_ATTEMPTS


def blame(failed: ModelCall) -> Blame:
    """`failed` is an item's call that is not stored yet."""
    calls = _recent(failed)
    answered_at = _last_answer(calls)
    alike = calls.filter(fault=failed.fault).exclude(item=None)
    last_own = _own_failures(failed).filter(fault=failed.fault).values_list("created_at", flat=True).first()
    if last_own and last_own < answered_at:
        return Blame.ITEM
    # An item that also failed while the model worked proves nothing about the server.
    suspects = set(alike.filter(created_at__lt=answered_at).values_list("item", flat=True))
    in_a_row = [*alike.filter(created_at__gt=answered_at).values_list("item", flat=True), failed.item_id]
    witnesses = [item for item in in_a_row if item not in suspects]
    if len(set(witnesses)) < OUTAGE_ITEMS:
        return Blame.ALONE
    return Blame.SERVER if len(witnesses) >= OUTAGE_CALLS else Blame.UNCLEAR


def victims(failed: ModelCall) -> set[int]:
    """The ids of the items that have failed in the same way since the model last answered, and never before."""
    calls = _recent(failed)
    answered_at = _last_answer(calls)
    alike = calls.filter(fault=failed.fault).exclude(item=None).values_list("item", flat=True)
    return set(alike.filter(created_at__gt=answered_at)) - set(alike.filter(created_at__lt=answered_at))


def _attempts_that_count(failed: ModelCall) -> int:
    """All that it tried before the model answered anybody count as one."""
    own = _own_failures(failed)
    first = own.values_list("created_at", flat=True).last()
    answers = _recent(failed).filter(error="", created_at__gt=first)
    recovered_at = answers.values_list("created_at", flat=True).last()
    return own.filter(created_at__gt=recovered_at).count() + 2


def _own_failures(like: ModelCall) -> QuerySet[ModelCall]:
    same_work = _recent(like).filter(item=like.item_id, critic=like.critic, revision_number=like.revision_number)
    return same_work.exclude(fault="")


def _recent(like: ModelCall) -> QuerySet[ModelCall]:
    """The calls to the same model, newest first."""
    now = timezone.now()
    calls = ModelCall.objects.filter(team=like.team_id, provider=like.provider, model=like.model)
    return calls.filter(created_at__range=(now - WINDOW, now)).order_by("-created_at")


def _last_answer(calls: QuerySet[ModelCall]) -> datetime:
    return calls.filter(error="").values_list("created_at", flat=True).first() or timezone.now() - WINDOW
