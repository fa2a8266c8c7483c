"""What a command's arguments name."""

from reviews.core.errors import NotFound
from reviews.models import Pipeline, Team


def pipeline_named(team: Team, slug: str) -> Pipeline:
    pipelines = {pipeline.slug: pipeline for pipeline in team.pipelines.select_related("current")}
    if slug not in pipelines:
        others = f"Choose from: {', '.join(pipelines)}." if pipelines else "Add one with `redraft apply`."
        raise NotFound(f"There is no pipeline “{slug}”. {others}")
    return pipelines[slug]
