"""What the loop can ask its host to do next."""

from dataclasses import dataclass
from typing import Literal

from .critics.base import CriticSpec
from .scope import Passage
from .transcript import Draft, Purpose

Reason = Literal["passed", "rewrites_used", "no_progress", "budget", "critic_error", "unchecked", "checks_failed"]


@dataclass(frozen=True)
class Write:
    purpose: Purpose
    base: Draft | None = None
    """The new draft's parent."""
    scope: tuple[Passage, ...] = ()
    """The only parts of `base` that may change. With none, all of it may."""


@dataclass(frozen=True)
class Criticise:
    draft: Draft
    critics: tuple[CriticSpec, ...]
    """Those that have not yet answered. They are all free or all paid, and may run in parallel."""


@dataclass(frozen=True)
class AskHuman:
    reason: Reason
    draft: Draft


@dataclass(frozen=True)
class AwaitRevision:
    """There is no writer, so the submitter must send the next draft."""


Action = Write | Criticise | AskHuman | AwaitRevision
