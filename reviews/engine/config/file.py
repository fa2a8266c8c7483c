"""The config file: `redraft apply` and `redraft dump`."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any, NamedTuple

from django.db import transaction

from reviews.core.connection_specs import WebhookSpec
from reviews.core.errors import Conflict, Invalid, path
from reviews.core.specs import ProviderSpec, as_config
from reviews.models import Team, User

from . import lifecycle, references, store, variables
from .model_choice import require_default_model
from .routers import save_router
from .sources import save_source

Entry = dict[str, Any]


class Section(NamedTuple):
    save: Callable[..., store.Saved]
    stored: Callable[[Team], Iterable[Entry]] | None
    """None for a section that is never dumped."""
    identity: tuple[str, ...] = ("slug",)
    switches: tuple[str, ...] = ()
    """Keys that belong to no version. One that the file leaves out stays as it is."""


def _providers(team: Team) -> Iterable[Entry]:
    return [as_config(ProviderSpec.model_validate(each.config)) for each in team.providers.all() if each.config]


def _current(section: str, team: Team) -> Iterable[Entry]:
    for entry in getattr(team, section).select_related("current").order_by("slug"):
        switched_on = {name: True for name in SECTIONS[section].switches if getattr(entry, name)}
        yield as_config(entry.version.spec) | switched_on


def _webhooks(team: Team) -> Iterable[Entry]:
    for hook in team.endpoints.select_related("pipeline"):
        pipeline = hook.pipeline.slug if hook.pipeline else None
        yield as_config(WebhookSpec(url=hook.url, events=hook.events, pipeline=pipeline, **hook.shape_config))


# In this order, so that an entry can refer to those of earlier sections.
SECTIONS = {
    "secrets": Section(store.save_secret, None, identity=("name",)),
    "providers": Section(partial(store.save_provider, check_users=False), _providers),
    "critics": Section(partial(store.save_critic, repin=False), partial(_current, "critics"), switches=("archived",)),
    "references": Section(partial(references.save_reference, repin=False), references.dumped),
    "pipelines": Section(store.save_pipeline, partial(_current, "pipelines"), switches=("paused", "archived")),
    "routers": Section(save_router, partial(_current, "routers"), switches=("archived",)),
    "sources": Section(save_source, lambda team: [as_config(each.spec) for each in team.sources.all()]),
    "webhooks": Section(store.save_webhook, _webhooks, identity=("url", "pipeline")),
}


@transaction.atomic
def apply(team: Team, document: Any, *, actor: User | None = None) -> list[tuple[str, store.Saved]]:
    """Merge a parsed config file, all or nothing. Entries that it does not name are left alone."""
    _check_outline(document)
    store.lock_team(team)
    before = {critic.slug: critic.version for critic in team.critics.select_related("current")}
    results = []
    switches = []
    for name, section in SECTIONS.items():
        seen = []
        for index, data in enumerate(document.get(name) or []):
            with _mistakes_under(name, index):
                spec, wanted = _take_switches(data, section.switches)
                saved = section.save(team, spec, actor=actor)
                identity = [data.get(key) for key in section.identity]
                if identity in seen:
                    raise Invalid("An earlier entry has this too.", field=section.identity[0])
            seen.append(identity)
            changes = {key: value for key, value in wanted.items() if getattr(saved.entry, key) != value}
            switches.append((name, index, saved.entry, changes))
            results.append((name, saved._replace(change="changed") if changes and saved.change != "added" else saved))
    # Last first, since a critic can be archived only after its pipelines.
    for name, index, entry, changes in reversed(switches):
        with _mistakes_under(name, index):
            _switch(entry, changes, actor=actor)
    for index, provider in enumerate(saved.entry for name, saved in results if name == "providers"):
        with _mistakes_under("providers", index):
            require_default_model(provider)
    store.repin_pipelines(team, actor=actor)
    for index, critic in enumerate(saved.entry for name, saved in results if name == "critics"):
        earlier = before[critic.slug].spec if critic.slug in before else None
        with _mistakes_under("critics", index):
            variables.check(team, critic.version.spec, before=earlier, allow_new=True)
    return results


def dump(team: Team) -> dict[str, Any]:
    return {name: [*section.stored(team)] for name, section in SECTIONS.items() if section.stored}


@contextmanager
def _mistakes_under(section: str, index: int) -> Iterator[None]:
    try:
        yield
    except Invalid as invalid:
        raise invalid.under(path([section, index])) from None


def _take_switches(data: Any, names: tuple[str, ...]) -> tuple[Any, dict[str, bool]]:
    if not isinstance(data, dict):
        return data, {}
    switches = {name: data[name] for name in names if name in data}
    for name, value in switches.items():
        if not isinstance(value, bool):
            raise Invalid("This must be true or false.", field=name)
    return {key: value for key, value in data.items() if key not in switches}, switches


def _switch(entry: Any, changes: dict[str, bool], *, actor: User | None) -> None:
    if "paused" in changes:
        lifecycle.set_paused(entry, changes["paused"], actor=actor)
    if "archived" in changes:
        try:
            lifecycle.set_archived(entry, changes["archived"], actor=actor)
        except Conflict as conflict:
            raise Invalid(conflict.message, field="archived") from None


def _check_outline(document: Any) -> None:
    names = ", ".join(SECTIONS)
    if not isinstance(document, dict) or not document:
        raise Invalid(f"A config file has one or more of these keys at the top: {names}.")
    for name, entries in document.items():
        if name not in SECTIONS:
            raise Invalid(f"This key is not known. The keys at the top are {names}.", field=path([str(name)]))
        if not isinstance(entries, list | None):
            raise Invalid("Expected a list, with a dash before each entry.", field=name)
