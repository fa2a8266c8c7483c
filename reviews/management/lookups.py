"""What a command's arguments name."""

from typing import TypeVar

from django.db.models import Manager

from reviews.core.errors import NotFound
from reviews.models import Critic, Pipeline

Entry = TypeVar("Entry", Pipeline, Critic)


def named(entries: Manager[Entry], slug: str) -> Entry:
    """One of a team's pipelines or critics."""
    by_slug = {entry.slug: entry for entry in entries.select_related("current")}
    if slug not in by_slug:
        others = f"Choose from: {', '.join(by_slug)}." if by_slug else "Add one with `redraft apply`."
        raise NotFound(f"There is no {entries.model.__name__.lower()} “{slug}”. {others}")
    return by_slug[slug]
