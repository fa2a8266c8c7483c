"""Saving a team's reference, in versions."""

from collections.abc import Iterable
from typing import Any

from django.db import transaction

from agents.models.tokens import estimate_tokens
from reviews.core import documents
from reviews.core.errors import Conflict, Invalid
from reviews.core.event_types import EventType
from reviews.core.specs import ReferenceSpec, as_config
from reviews.engine import events
from reviews.models import Pipeline, Team, User
from reviews.models.references import Reference

from . import store
from .parsing import parse


def save_reference(
    team: Team, data: Any, *, actor: User | None = None, note: str = "", repin: bool = True
) -> store.Saved:
    """Pipelines that use it get a new version too, unless the caller says that it will see to that."""
    if isinstance(data, dict) and "file" in data:
        raise Invalid("Give either a file or the text. A file is read only by `redraft apply`.", field="file")
    spec = parse(ReferenceSpec.model_validate, data, limit=2 * documents.MOST_CHARACTERS)
    tokens = sum(estimate_tokens(document.text) for document in spec.documents)
    with transaction.atomic():
        store.lock_team(team)
        reference, created = Reference.objects.get_or_create(team=team, slug=spec.slug)
        if not created and reference.version.spec == spec:
            return store.Saved(reference, "unchanged")
        number = reference.versions.count() + 1
        reference.name = spec.title or spec.slug
        reference.current = reference.versions.create(
            number=number, config=spec.model_dump(mode="json"), tokens=tokens, rules=spec.rules, author=actor, note=note
        )
        reference.save()
        event_type = EventType.REFERENCE_ADDED if created else EventType.REFERENCE_CHANGED
        events.audit(event_type, team, actor=actor, slug=spec.slug, version=number)
        if repin:
            store.repin_pipelines(team, actor=actor)
    return store.Saved(reference, "added" if created else "changed")


def entry_for(read: documents.Read, given: dict[str, Any]) -> dict[str, Any]:
    """The config of a reference that was read from a file. A single document takes the reference's title."""
    found = [document.model_dump() for document in read.documents]
    if len(found) == 1:
        given = {"title": found[0]["title"]} | given
        found[0]["title"] = given["title"] or found[0]["title"]
    return given | {"documents": found}


def dumped(team: Team) -> Iterable[dict[str, Any]]:
    for reference in team.references.filter(archived=False).order_by("slug"):
        config = as_config(reference.version.spec)
        first, *others = config["documents"]
        if not others and first.keys() == {"title", "text"} and first["title"] == reference.name:
            config["text"] = config.pop("documents")[0]["text"]
        yield config


def users_of(reference: Reference) -> list[Pipeline]:
    return list(reference.team.pipelines.filter(current__references__reference=reference))


@transaction.atomic
def set_archived(reference: Reference, archived: bool, *, actor: User) -> None:
    store.lock_team(reference.team)
    if archived and (users := users_of(reference)):
        raise Conflict(f"It is used by {', '.join(f'“{each}”' for each in users)}. Take it out there first.")
    if Reference.objects.filter(pk=reference.pk, archived=not archived).update(archived=archived):
        event_type = EventType.REFERENCE_ARCHIVED if archived else EventType.REFERENCE_UNARCHIVED
        events.audit(event_type, reference.team, actor=actor, slug=reference.slug)
