"""A team's pipelines and their versions, for one request."""

from functools import lru_cache
from typing import Any

from ..models import Item, Membership, Pipeline, PipelineVersion


class Shelf:
    def __init__(self, member: Membership) -> None:
        self.pipelines = Pipeline.objects.filter(team=member.team_id).order_by().in_bulk()
        self.versions = _versions(member.team.public_id, frozenset(each.current_id for each in self.pipelines.values()))
        for pipeline in self.pipelines.values():
            pipeline.current = self.versions[pipeline.current_id]

    def complete(self, item: Item) -> Item:
        """Give an item its pipeline and version without a query."""
        if item.pipeline_id in self.pipelines and item.version_id in self.versions:
            item.pipeline, item.version = self.pipelines[item.pipeline_id], self.versions[item.version_id]
        return item


@lru_cache(maxsize=32)
def _versions(team: str, newest: frozenset[int | None]) -> dict[Any, PipelineVersion]:
    # Versions never change, and a new one changes the key. Each parses its settings once.
    return PipelineVersion.objects.filter(pipeline__team__public_id=team).in_bulk()
