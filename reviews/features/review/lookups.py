"""Finding the item and the queue that a request names."""

from django.http import Http404
from django.shortcuts import get_object_or_404

from reviews.engine.workflow.pipeline_cache import PipelineCache
from reviews.engine.workflow.review_queue import Queue
from reviews.models import Item
from reviews.web.access import MemberRequest


def find_item(request: MemberRequest, public_id: str, pipelines: PipelineCache | None = None) -> Item:
    """With its shown draft, and its pipeline's settings if `pipelines` is given."""
    item = get_object_or_404(Item.objects.select_related("shown"), team=request.member.team_id, public_id=public_id)
    return pipelines.attach_to(item) if pipelines else item


def find_queue(request: MemberRequest, pipelines: PipelineCache) -> Queue:
    slug = request.GET.get("pipeline", "")
    pipeline = pipelines.by_slug(slug)
    if slug and pipeline is None:
        raise Http404
    return Queue(request.member, pipeline, pipelines=pipelines)
