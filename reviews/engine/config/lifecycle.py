"""Changes that make no version: pausing, archiving and deleting."""

from collections.abc import Iterable

from django.db import transaction

from reviews.core.errors import Conflict
from reviews.core.event_types import EventType
from reviews.engine import events
from reviews.engine.providers import budgets
from reviews.engine.steps import queue
from reviews.models import OPEN, Critic, Pipeline, PipelineVersion, Provider, User
from reviews.models.experiments import LiveTrial
from reviews.models.providers import Secret
from reviews.models.routers import Router

from .store import lock_team
from .variables import pipelines_using

_ARCHIVING = {
    Pipeline: (EventType.PIPELINE_ARCHIVED, EventType.PIPELINE_UNARCHIVED),
    Critic: (EventType.CRITIC_ARCHIVED, EventType.CRITIC_UNARCHIVED),
    Router: (EventType.ROUTER_ARCHIVED, EventType.ROUTER_UNARCHIVED),
}


@transaction.atomic
def set_paused(pipeline: Pipeline, paused: bool, *, actor: User | None) -> None:
    if Pipeline.objects.filter(pk=pipeline.pk, paused=not paused).update(paused=paused):
        event_type = EventType.PIPELINE_PAUSED if paused else EventType.PIPELINE_RESUMED
        events.audit(event_type, pipeline.team, actor=actor, slug=pipeline.slug)
        queue.release(budgets.hold_key(pipeline))


@transaction.atomic
def set_archived(entry: Pipeline | Critic | Router, archived: bool, *, actor: User | None) -> None:
    lock_team(entry.team)
    if archived and isinstance(entry, Critic):
        _refuse_if_used(entry, (each for each in pipelines_using(entry.team, entry.slug) if not each.archived))
    if type(entry).objects.filter(pk=entry.pk, archived=not archived).update(archived=archived):
        on_archiving, on_return = _ARCHIVING[type(entry)]
        events.audit(on_archiving if archived else on_return, entry.team, actor=actor, slug=entry.slug)
    if not archived and isinstance(entry, Pipeline):
        for critic in entry.team.critics.filter(slug__in=entry.version.spec.critics, archived=True):
            set_archived(critic, False, actor=actor)


def users_of(provider: Provider) -> list[Pipeline | Critic | Router]:
    team, slug = provider.team, provider.slug
    pipelines, critics = team.pipelines.select_related("current"), team.critics.select_related("current")
    return [
        *(each for each in pipelines if each.version.spec.provider == slug),
        *(each for each in critics if slug in each.version.spec.providers()),
        *(each for each in team.routers.all() if each.version.spec.asks_model and each.version.spec.provider == slug),
    ]


@transaction.atomic
def delete_provider(provider: Provider, *, actor: User) -> None:
    lock_team(provider.team)
    if provider.from_environment:
        raise Conflict("The server's environment defines this provider, so it cannot be deleted here.")
    _refuse_if_used(provider, users_of(provider))
    pinned = PipelineVersion.objects.filter(pk__in=provider.team.items.filter(state__in=OPEN).values("version"))
    for trial in LiveTrial.objects.filter(candidate__pipeline__team=provider.team, state=LiveTrial.State.RUNNING):
        if provider.slug in trial.candidate.providers:
            raise Conflict(f"A live trial in “{trial.candidate.pipeline}” uses this provider. Stop that first.")
    for version in pinned:
        if provider.slug in version.providers:
            raise Conflict(f"Open items of “{version.pipeline}” still use this provider. Redo or finish them first.")
    events.audit(EventType.PROVIDER_DELETED, provider.team, actor=actor, slug=provider.slug)
    provider.delete()


@transaction.atomic
def delete_secret(secret: Secret, *, actor: User) -> None:
    events.audit(EventType.SECRET_DELETED, secret.team, actor=actor, name=secret.name)
    secret.delete()


def _refuse_if_used(entry: object, users: Iterable[object]) -> None:
    if names := ", ".join(f"“{user}”" for user in users):
        raise Conflict(f"“{entry}” is still used by {names}. Change that first.")
