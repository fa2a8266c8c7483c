"""Changes that make no version: pausing, archiving and deleting."""

from collections.abc import Iterable

from django.db import transaction

from .. import events, pacing
from ..errors import Conflict
from ..models import OPEN, Critic, Pipeline, PipelineVersion, Provider, User
from ..models.providers import Secret
from ..models.routers import Router
from ..steps import queue
from .store import lock_team
from .variables import pipelines_using


@transaction.atomic
def set_paused(pipeline: Pipeline, paused: bool, *, actor: User) -> None:
    if Pipeline.objects.filter(pk=pipeline.pk, paused=not paused).update(paused=paused):
        events.audit(
            "pipeline.paused" if paused else "pipeline.resumed", pipeline.team, actor=actor, slug=pipeline.slug
        )
        queue.release(pacing.hold_key(pipeline))


@transaction.atomic
def set_archived(entry: Pipeline | Critic | Router, archived: bool, *, actor: User) -> None:
    lock_team(entry.team)
    if archived and isinstance(entry, Critic):
        _refuse_if_used(entry, (each for each in pipelines_using(entry.team, entry.slug) if not each.archived))
    if type(entry).objects.filter(pk=entry.pk, archived=not archived).update(archived=archived):
        change = "archived" if archived else "unarchived"
        events.audit(f"{type(entry).__name__.lower()}.{change}", entry.team, actor=actor, slug=entry.slug)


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
    for version in pinned:
        named = {version.spec.provider, *(slug for critic in version.recipe.critics for slug in critic.providers())}
        if provider.slug in named:
            raise Conflict(f"Open items of “{version.pipeline}” still use this provider. Finish or cancel them first.")
    events.audit("provider.deleted", provider.team, actor=actor, slug=provider.slug)
    provider.delete()


@transaction.atomic
def delete_secret(secret: Secret, *, actor: User) -> None:
    events.audit("secret.deleted", secret.team, actor=actor, name=secret.name)
    secret.delete()


def _refuse_if_used(entry: object, users: Iterable[object]) -> None:
    if names := ", ".join(f"“{user}”" for user in users):
        raise Conflict(f"“{entry}” is still used by {names}. Change that first.")
