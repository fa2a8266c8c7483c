"""The config file: `redraft apply` and `redraft dump`."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import Any, NamedTuple

from django.db import transaction

from agents.values import Value
from reviews.core.errors import Invalid, path
from reviews.core.specs import ProviderSpec, WebhookSpec, as_config
from reviews.models import Team, User

from . import store, variables
from .routers import save_router


class Section(NamedTuple):
    save: Callable[..., store.Saved]
    stored: Callable[[Team], Iterable[Value]] | None
    """None for a section that is never dumped."""
    identity: tuple[str, ...] = ("slug",)


def _providers(team: Team) -> Iterable[Value]:
    return [ProviderSpec.model_validate(provider.config) for provider in team.providers.all() if provider.config]


def _current(entries: Any) -> Iterable[Value]:
    return [entry.version.spec for entry in entries.select_related("current").order_by("slug")]


def _webhooks(team: Team) -> Iterable[Value]:
    return [
        WebhookSpec(url=hook.url, events=hook.events, pipeline=hook.pipeline.slug if hook.pipeline else None)
        for hook in team.endpoints.select_related("pipeline")
    ]


# In this order, so that an entry can refer to those of earlier sections.
SECTIONS = {
    "secrets": Section(store.save_secret, None, identity=("name",)),
    "providers": Section(store.save_provider, _providers),
    "critics": Section(partial(store.save_critic, repin=False), lambda team: _current(team.critics)),
    "pipelines": Section(store.save_pipeline, lambda team: _current(team.pipelines)),
    "routers": Section(save_router, lambda team: _current(team.routers)),
    "webhooks": Section(store.save_webhook, _webhooks, identity=("url", "pipeline")),
}


@transaction.atomic
def apply(team: Team, document: Any, *, actor: User | None = None) -> list[tuple[str, store.Saved]]:
    """Merge a parsed config file, all or nothing. Entries that it does not name are left alone."""
    _check_outline(document)
    store.lock_team(team)
    before = {critic.slug: critic.version for critic in team.critics.select_related("current")}
    results = []
    for name, section in SECTIONS.items():
        seen = []
        for index, data in enumerate(document.get(name) or []):
            try:
                results.append((name, section.save(team, data, actor=actor)))
                if (identity := [data.get(key) for key in section.identity]) in seen:
                    raise Invalid("An earlier entry has this too.", field=section.identity[0])
            except Invalid as invalid:
                raise invalid.under(path([name, index])) from None
            seen.append(identity)
    store.repin_pipelines(team, actor=actor)
    for index, critic in enumerate(saved.entry for name, saved in results if name == "critics"):
        earlier = before[critic.slug].spec if critic.slug in before else None
        try:
            variables.check(team, critic.version.spec, before=earlier, allow_new=True)
        except Invalid as invalid:
            raise invalid.under(path(["critics", index])) from None
    return results


def dump(team: Team) -> dict[str, Any]:
    return {name: [*map(as_config, section.stored(team))] for name, section in SECTIONS.items() if section.stored}


def _check_outline(document: Any) -> None:
    names = ", ".join(SECTIONS)
    if not isinstance(document, dict) or not document:
        raise Invalid(f"A config file has one or more of these keys at the top: {names}.")
    for name, entries in document.items():
        if name not in SECTIONS:
            raise Invalid(f"This key is not known. The keys at the top are {names}.", field=path([str(name)]))
        if not isinstance(entries, list | None):
            raise Invalid("Expected a list, with a dash before each entry.", field=name)
