from django.db.models import QuerySet
from ninja import Query, Router, Status
from ninja.responses import codes_4xx

from .. import limits, workflow
from ..errors import Invalid, NotFound
from ..models import Comment, Item, Role, State
from ..workflow.policy import require
from .auth import ApiRequest
from .errors import ErrorOut
from .schemas import DecisionIn, ItemIn, ItemOut, ItemPage, ItemSummary

router = Router(tags=["items"])
ERRORS = {codes_4xx: ErrorOut}


def _items(request: ApiRequest) -> QuerySet[Item]:
    return Item.objects.filter(team=request.auth.team).select_related("pipeline", "shown")


def _find(request: ApiRequest, id: str) -> Item:
    item = _items(request).filter(public_id=id).first() if limits.is_storable(id) else None
    if item is None:
        raise NotFound("There is no such item.", field="id")
    return item


@router.post("/items", response={200: ItemOut, 202: ItemOut, **ERRORS})
def submit_item(request: ApiRequest, body: ItemIn) -> Status[ItemOut]:
    """Start an item. Repeating an `external_id` with the same content returns the first item, with 200."""
    require(request.auth, Role.SUBMITTER)
    pipeline = request.auth.team.pipelines.select_related("current").filter(slug=body.pipeline).first()
    if pipeline is None:
        raise Invalid(f"There is no pipeline “{body.pipeline}”.", field="pipeline")
    item, created = workflow.submit(request.auth, pipeline, body.submission)
    return Status(202 if created else 200, ItemOut.of(item))


@router.get("/items", response={200: ItemPage, **ERRORS})
def list_items(
    request: ApiRequest,
    pipeline: str = "",
    state: str = "",
    external_id: str = "",
    limit: int = Query(50, ge=1, le=200),  # type: ignore[type-arg]
    cursor: str = "",
) -> ItemPage:
    """Newest first."""
    for field, value in {"pipeline": pipeline, "external_id": external_id, "cursor": cursor}.items():
        limits.check(value, field=field)
    if state and state not in State.values:
        raise Invalid(f"Choose one of: {', '.join(State.values)}.", field="state")
    filters = {"pipeline__slug": pipeline, "state": state, "external_id": external_id}
    items = _items(request).filter(**{name: value for name, value in filters.items() if value})
    if cursor:
        last = _items(request).filter(public_id=cursor).values_list("pk", flat=True).first()
        if last is None:
            raise Invalid("Pass the `next` of the page before.", field="cursor")
        items = items.filter(pk__lt=last)
    page = list(items.order_by("-id")[: limit + 1])
    more = len(page) > limit
    return ItemPage(results=[ItemSummary.of(i) for i in page[:limit]], next=page[limit - 1].public_id if more else None)


@router.get("/items/{id}", response={200: ItemOut, **ERRORS})
def get_item(request: ApiRequest, id: str) -> ItemOut:
    return ItemOut.of(_find(request, id))


@router.post("/items/{id}/decisions", response={201: ItemOut, **ERRORS})
def decide(request: ApiRequest, id: str, body: DecisionIn) -> Status[ItemOut]:
    """Approve, reject or decline. It takes effect at once."""
    item = workflow.decide(
        request.auth,
        _find(request, id),
        revision=body.revision,
        action=body.action,
        comments=[Comment(text=body.comment or "")],
        text=body.text,
    )
    return Status(201, ItemOut.of(item))


@router.post("/items/{id}/cancel", response={200: ItemOut, **ERRORS})
def cancel_item(request: ApiRequest, id: str) -> ItemOut:
    return ItemOut.of(workflow.cancel(request.auth, _find(request, id)))


@router.post("/items/{id}/retry", response={200: ItemOut, **ERRORS})
def retry_item(request: ApiRequest, id: str) -> ItemOut:
    """Resume a failed item, or run again the critics that could not run."""
    return ItemOut.of(workflow.retry(request.auth, _find(request, id)))
