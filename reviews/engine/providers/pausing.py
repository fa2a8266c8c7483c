"""A provider that does not work pauses. Its items wait, and one call tries it again now and then."""

from collections.abc import Collection
from datetime import timedelta

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from agents.faults import Fault
from agents.words import storable
from reviews.core.event_types import EventType
from reviews.core.specs import DEFAULT_PROVIDER
from reviews.engine import events
from reviews.engine.steps import queue
from reviews.engine.steps.connections import release_connection
from reviews.engine.steps.job import Hold, Later
from reviews.models import ModelCall, Pause, Provider, Step, Team, User
from reviews.models.providers import environment_spec

SHORTEST_GAP = timedelta(seconds=5)
LONGEST_GAP = timedelta(minutes=2)
MISSING_RECHECK = timedelta(seconds=15)
KEY_PREFIX = "pause:"
FOR_ALL_MODELS = ("", "key", "connection")
"""The kinds of fault that no other model escapes. A quota or a server error can be one model's alone."""


class Paused(Hold):
    """The provider is paused, or not set up."""


class Gate:
    """The pauses that one job's calls meet, and what those calls learn about them."""

    def __init__(self, providers: Collection[Provider]) -> None:
        self.pauses = list(Pause.objects.filter(provider__in=providers))
        by_id = {provider.pk: provider for provider in providers}
        for pause in self.pauses:
            pause.provider = by_id[pause.provider_id]
        self._probing: set[str] = set()
        self._failed: dict[str, Pause] = {}

    def pause_of(self, provider: Provider, model: str) -> Pause | None:
        return next((each for each in self.pauses if each.provider == provider and each.covers(model)), None)

    def enter(self, provider: Provider, model: str) -> None:
        """Raises `Paused`, unless the model may be called or it is this job's turn to try it."""
        pause = self.pause_of(provider, model)
        if not pause or hold_key(pause) in self._probing:
            return
        if not (pause.pk and _take_probe(pause)):
            raise _hold(pause, failed=False)
        self._probing.add(hold_key(pause))

    def close(self, provider: Provider, model: str, fault: Fault) -> Paused:
        """Begin a pause, or give one its newest cause."""
        now = timezone.now()
        pause = self.pause_of(provider, model)
        if not pause:
            paused_model = "" if fault.kind in FOR_ALL_MODELS else model[:200]
            pause = Pause(provider=provider, model=paused_model, probe_at=now + SHORTEST_GAP)
            self.pauses.append(pause)
        asked = timedelta(seconds=getattr(fault, "retry_after", None) or 0)
        pause.reason = storable(str(fault))
        pause.probe_at = max(pause.probe_at, now + asked)
        self._probing.discard(hold_key(pause))
        self._failed[hold_key(pause)] = pause
        return _hold(pause, failed=True)

    def save(self, *, answered: Collection[ModelCall]) -> None:
        for pause in self.pauses:
            if hold_key(pause) in self._failed:
                _store(pause)
            elif any(call.provider == pause.provider.slug and pause.covers(call.model) for call in answered):
                end(pause)


def of_team(team: Team) -> QuerySet[Pause]:
    return Pause.objects.filter(provider__team=team).select_related("provider")


def hold_key(pause: Pause) -> str:
    return f"{KEY_PREFIX}{pause.provider_id}:{pause.model}"[:80]


def describe(pause: Pause) -> str:
    return f"{pause}. {pause.reason}"


def missing(team: Team, slug: str) -> Paused:
    advice = " Add it, or set OPENAI_API_KEY or OPENAI_BASE_URL." if slug == DEFAULT_PROVIDER else ""
    cause = f"No provider “{slug}” is set up.{advice}"
    return Paused.until(timezone.now() + MISSING_RECHECK, cause, key=_missing_key(team.pk, slug))


def release_late_arrivals() -> None:
    """A chore. `end` cannot release a step that met the pause and had not been put back yet."""
    awaited = Step.objects.filter(held_by__startswith=KEY_PREFIX).values_list("held_by", flat=True).distinct()
    for key in set(awaited) - {hold_key(pause) for pause in Pause.objects.all()}:
        queue.release(key)


@transaction.atomic
def end(pause: Pause, *, actor: User | None = None) -> None:
    provider = pause.provider
    deleted, _ = Pause.objects.filter(pk=pause.pk).delete()
    if deleted:
        events.audit(EventType.PROVIDER_RESUMED, provider.team, actor=actor, slug=provider.slug, model=pause.model)
    queue.release(hold_key(pause))


@transaction.atomic
def resume(provider: Provider, *, actor: User | None = None) -> None:
    """Let everything that waits for this provider try again."""
    for each in provider.pauses.all():
        end(each, actor=actor)
    queue.release(_missing_key(provider.team_id, provider.slug))


def adopt_environment() -> None:
    """At start: give the environment's provider its row, and a new chance, since its key may have changed."""
    if environment_spec():
        resume(Provider.objects.get_or_create(team=Team.default(), slug=DEFAULT_PROVIDER)[0])


def _hold(pause: Pause, *, failed: bool) -> Paused:
    return Paused(describe(pause), Later(pause.probe_at, failed=failed, held_by=hold_key(pause), for_all=True))


def _take_probe(pause: Pause) -> bool:
    """Whether the caller is the one that may try now."""
    now = timezone.now()
    clock_was_set_back = pause.probed_at > now + queue.CLOCK_TOLERANCE
    if pause.probe_at > now and not clock_was_set_back:
        return False
    unchanged = Pause.objects.filter(pk=pause.pk, probe_at=pause.probe_at)
    pause.probe_at = now + min(max((now - pause.created_at) / 4, SHORTEST_GAP), LONGEST_GAP)
    pause.probed_at = now
    try:
        return bool(unchanged.update(probe_at=pause.probe_at, probed_at=now))
    finally:
        release_connection()


def _store(pause: Pause) -> None:
    provider = pause.provider
    newest = {"reason": pause.reason, "probe_at": pause.probe_at}
    if pause.pk:
        # If it has ended meanwhile, an admin may have mended the cause of this failure.
        Pause.objects.filter(pk=pause.pk).update(**newest)
        return
    _, begun = provider.pauses.update_or_create(model=pause.model, defaults=newest)
    if begun:
        events.audit(
            EventType.PROVIDER_PAUSED, provider.team, slug=provider.slug, model=pause.model, reason=pause.reason
        )


def _missing_key(team_id: int, slug: str) -> str:
    return f"provider:{team_id}:{slug}"[:80]
