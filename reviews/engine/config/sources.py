"""Saving and removing sources."""

import secrets
from typing import Any

from django.db import transaction

from reviews.core.connection_specs import SourceSpec
from reviews.core.errors import Invalid
from reviews.core.event_types import EventType
from reviews.engine import events
from reviews.engine.providers.secrets import new_signing_secret
from reviews.models import Source, Team, User

from .parsing import parse
from .store import Saved, lock_team


@transaction.atomic
def save_source(team: Team, data: Any, *, actor: User | None = None) -> Saved:
    """One whose mapping is not complete is saved all the same, so that a sample can be sent to it."""
    spec = parse(SourceSpec.model_validate, data)
    lock_team(team)
    pipeline = team.pipelines.filter(slug=spec.pipeline).first()
    if pipeline is None:
        raise Invalid(f"There is no pipeline “{spec.pipeline}”.", field="pipeline")
    unmapped = [each.name for each in pipeline.version.inputs if each.required and not spec.inputs.get(each.name)]
    notices = [f"It refuses requests until these inputs have a value: {', '.join(unmapped)}."] if unmapped else []
    stored, config = team.sources.filter(slug=spec.slug).first(), spec.model_dump(mode="json")
    if stored and stored.config == config and (not spec.secret or stored.holds("secret", spec.secret)):
        return Saved(stored, "unchanged", " ".join(notices))
    # A request without a key names no team, so the slug and the secret together must.
    namesakes = Source.objects.filter(slug=spec.slug).exclude(team=team)
    if spec.secret and any(each.holds("secret", spec.secret) for each in namesakes):
        raise Invalid("Another team has a source with this slug and secret. Choose another secret.", field="secret")
    source = stored or Source(team=team, slug=spec.slug)
    if spec.secret:
        source.secret = spec.secret
    elif spec.auth == "key":
        source.secret = ""
    elif not stored or stored.config["auth"] != spec.auth:
        source.secret = new_signing_secret() if spec.auth == "standard" else secrets.token_urlsafe(24)
        notices.append("A secret was made for it. Its page under Settings, Sources shows it.")
    source.pipeline, source.config = pipeline, config
    source.save()
    events.audit(EventType.SOURCE_CHANGED if stored else EventType.SOURCE_ADDED, team, actor=actor, slug=spec.slug)
    return Saved(source, "changed" if stored else "added", " ".join(notices))


@transaction.atomic
def remove_source(source: Source, *, actor: User) -> None:
    events.audit(EventType.SOURCE_REMOVED, source.team, actor=actor, slug=source.slug)
    source.delete()
