"""A provider with bad credentials or no quota pauses. Its items wait, and one of them tries again now and then."""

from datetime import datetime, timedelta

from django.db import transaction
from django.utils import timezone

from reviews.core.event_types import EventType
from reviews.core.specs import DEFAULT_PROVIDER
from reviews.engine import events
from reviews.engine.steps import queue
from reviews.engine.steps.job import Hold
from reviews.models import Provider, Team, User
from reviews.models.providers import environment_spec

FIRST_PROBE = timedelta(seconds=15)
LONGEST_PROBE = timedelta(minutes=10)


def hold_key(team_id: int, slug: str) -> str:
    return f"provider:{team_id}:{slug}"


def hold(provider: Provider, reason: str) -> Hold:
    return Hold(
        f"The provider “{provider}” is paused. {reason}",
        key=hold_key(provider.team_id, provider.slug),
        until=provider.probe_at or timezone.now() + FIRST_PROBE,
    )


def missing(team: Team, slug: str) -> Hold:
    advice = " Add it, or set OPENAI_API_KEY or OPENAI_BASE_URL." if slug == DEFAULT_PROVIDER else ""
    cause = f"No provider “{slug}” is set up.{advice}"
    return Hold(cause, key=hold_key(team.pk, slug), until=timezone.now() + FIRST_PROBE)


@transaction.atomic
def pause(provider: Provider, reason: str) -> None:
    now = timezone.now()
    running = Provider.objects.filter(pk=provider.pk, paused_at=None)
    if running.update(paused_reason=reason, paused_at=now, probe_at=now + FIRST_PROBE):
        events.audit(EventType.PROVIDER_PAUSED, provider.team, slug=provider.slug, reason=reason)


@transaction.atomic
def resume(provider: Provider, *, actor: User | None = None) -> None:
    paused = Provider.objects.filter(pk=provider.pk).exclude(paused_at=None)
    if paused.update(paused_reason="", paused_at=None, probe_at=None):
        events.audit(EventType.PROVIDER_RESUMED, provider.team, actor=actor, slug=provider.slug)
    queue.release(hold_key(provider.team_id, provider.slug))


def take_probe(provider: Provider) -> bool:
    """Whether the caller is the one that may try a paused provider now."""
    now = timezone.now()
    if not (provider.paused_at and provider.probe_at and provider.probe_at <= now):
        return False
    previous, provider.probe_at = provider.probe_at, _next_probe(provider.paused_at, now)
    return bool(Provider.objects.filter(pk=provider.pk, probe_at=previous).update(probe_at=provider.probe_at))


def _next_probe(paused_at: datetime, now: datetime) -> datetime:
    return now + min(max((now - paused_at) / 2, FIRST_PROBE), LONGEST_PROBE)


def adopt_environment() -> None:
    """At start: give the environment's provider its row, and a new chance, since its key may have changed."""
    if environment_spec():
        resume(Provider.objects.get_or_create(team=Team.default(), slug=DEFAULT_PROVIDER)[0])
