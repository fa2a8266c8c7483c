"""A team's pipelines and their versions, for one request."""

from functools import lru_cache
from typing import Any

from reviews.models import Item, Membership, PipelineVersion, records


class Shelf:
    def __init__(self, member: Membership) -> None:
        self.pipelines = {pipeline.pk: pipeline for pipeline in records.pipelines(member.team_id)}
        self.versions = _versions(member.team.public_id, frozenset(each.current_id for each in self.pipelines.values()))
        for pipeline in self.pipelines.values():
            pipeline.current = self.versions[pipeline.current_id]

    def complete(self, item: Item) -> Item:
        """Give an item what the screen reads of it: its pipeline, version and shown draft."""
        if item.shown_id and not Item.shown.is_cached(item):
            item.shown = records.revision_by_id(item.shown_id)
        if item.pipeline_id in self.pipelines and item.version_id in self.versions:
            item.pipeline, item.version = self.pipelines[item.pipeline_id], self.versions[item.version_id]
        return item


@lru_cache(maxsize=32)
def _versions(team: str, newest: frozenset[int | None]) -> dict[Any, PipelineVersion]:
    # Versions never change, and a new one changes the key. Each parses its settings once.
    return PipelineVersion.objects.filter(pipeline__team__public_id=team).in_bulk()
