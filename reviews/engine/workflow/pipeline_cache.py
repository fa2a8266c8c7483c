"""A team's pipelines and their versions, read once for a request."""

from collections.abc import Iterator
from functools import cached_property, lru_cache

from reviews.core.specs import PipelineSpec
from reviews.models import Item, Pipeline, PipelineVersion, Team


class PipelineCache:
    """Iterating gives each pipeline, with its newest version loaded."""

    def __init__(self, team: Team) -> None:
        self._pipelines = {pipeline.pk: pipeline for pipeline in Pipeline.objects.filter(team=team.pk).order_by()}
        newest = frozenset((pipeline.current_id, pipeline.trial_id) for pipeline in self)
        self.versions = _versions(team.public_id, newest)
        """Every version of every pipeline, by id."""
        for pipeline in self:
            assert pipeline.current_id
            pipeline.current = self.versions[pipeline.current_id]

    def __iter__(self) -> Iterator[Pipeline]:
        return iter(self._pipelines.values())

    @cached_property
    def with_stages(self) -> list[tuple[int, PipelineSpec, PipelineSpec]]:
        """Of each version that has stages: its id, its settings, and those of its pipeline's newest."""
        staged = (each for each in self.versions.values() if each.config.get("stages"))
        known = (each for each in staged if each.pipeline_id in self._pipelines)
        return [(each.pk, each.spec, self._pipelines[each.pipeline_id].version.spec) for each in known]

    def by_slug(self, slug: str) -> Pipeline | None:
        return next((pipeline for pipeline in self if pipeline.slug == slug), None)

    def attach_to(self, item: Item) -> Item:
        """Give an item its pipeline and pinned version, which it would otherwise each read with a query."""
        if item.pipeline_id in self._pipelines and item.version_id in self.versions:
            item.pipeline = self._pipelines[item.pipeline_id]
            item.version = self.versions[item.version_id]
        return item


@lru_cache(maxsize=32)
def _versions(team_public_id: str, newest: frozenset[tuple[int | None, int | None]]) -> dict[int, PipelineVersion]:
    # Versions never change, so the process may keep them. `newest` is only there to change the key when one is added.
    return PipelineVersion.objects.filter(pipeline__team__public_id=team_public_id).in_bulk()
