from typing import Annotated

from django.db.models import QuerySet
from ninja import Path, Router
from pydantic import BaseModel, Field

from agents.fields import FieldSpec
from reviews.core import limits
from reviews.core.errors import NotFound
from reviews.models import Pipeline

from .auth import ApiRequest

router = Router(tags=["Pipelines"])

PipelineSlug = Annotated[str, Path(description="The pipeline's slug, as `GET /pipelines` lists it.")]


class InputOut(BaseModel):
    name: str = Field(description="Its key in an item's `inputs`.")
    label: str = Field(description="What forms call it.")
    help: str = Field(description="A hint for whoever fills it in.")
    required: bool = Field(description="An item without it is refused.")


class PipelineOut(BaseModel):
    slug: str = Field(description="Give this as an item's `pipeline`.")
    name: str = Field(description="What pages call it.")
    description: str = Field(description="What it is for.")
    version: int = Field(description="The number of the version that new items get.")
    inputs: list[InputOut] = Field(description="What an item brings.")
    fields: list[FieldSpec] = Field(description="What its drafts consist of; empty when they are one text.")
    needs_draft: bool = Field(description="The pipeline has no writer, so every item must bring its `draft`.")
    format: str = Field(description="`text`, `markdown`, `json` or `code`.")
    critics: list[str] = Field(description="The slugs of its critics.")
    stages: list[str] = Field(description="The names of its stages, in order; empty when it has none.")
    paused: bool = Field(description="Items are taken, but wait.")

    @classmethod
    def of(cls, pipeline: Pipeline) -> "PipelineOut":
        version, spec = pipeline.version, pipeline.version.spec
        return cls(
            slug=pipeline.slug,
            name=pipeline.name,
            description=spec.description,
            version=version.number,
            inputs=[InputOut.model_validate(entry, from_attributes=True) for entry in version.inputs],
            fields=list(spec.fields),
            needs_draft=spec.writer is None,
            format=spec.format,
            critics=list(spec.critics),
            stages=[stage.name for stage in spec.stages],
            paused=pipeline.paused,
        )


class PipelineList(BaseModel):
    results: list[PipelineOut] = Field(description="Those that are not archived, by name.")


@router.get("/pipelines", response=PipelineList)
def list_pipelines(request: ApiRequest) -> PipelineList:
    """The pipelines that take items, with the inputs that each asks for."""
    return PipelineList(results=[PipelineOut.of(pipeline) for pipeline in _pipelines(request)])


@router.get("/pipelines/{slug}", response=PipelineOut)
def get_pipeline(request: ApiRequest, slug: PipelineSlug) -> PipelineOut:
    """One pipeline, with the inputs that it asks for. An archived one is not found."""
    pipeline = _pipelines(request).filter(slug=slug).first() if limits.is_storable(slug) else None
    if pipeline is None:
        raise NotFound("There is no such pipeline.", field="slug")
    return PipelineOut.of(pipeline)


def _pipelines(request: ApiRequest) -> QuerySet[Pipeline]:
    return request.auth.team.pipelines.filter(archived=False).select_related("current")
