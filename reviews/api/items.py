from collections import defaultdict
from collections.abc import Iterator
from typing import Annotated, Literal

from django.db import transaction
from django.db.models import QuerySet
from django.http import HttpResponse
from ninja import Path, Query, Router, Status

from agents import transcript
from agents.scope import with_place
from agents.transcript import Content
from agents.words import storable
from reviews.core import limits
from reviews.core.errors import Conflict, Invalid, NotFound, Refused
from reviews.engine import workflow
from reviews.engine.workflow import formats
from reviews.engine.workflow.eligibility import require, require_reviewer
from reviews.models import WORKING, Comment, Item, Membership, Pipeline, Role, State
from reviews.web.item_summary import ItemSummary
from reviews.web.record import Record

from .auth import ApiRequest
from .schemas import BatchEntry, BatchIn, BatchOut, CommentIn, DecisionIn, ItemIn, ItemOut, ItemPage, RevisionIn
from .waiting import LONGEST, wait_until

router = Router(tags=["Items"])

UNFINISHED = {"drafted": WORKING, "decided": (*WORKING, State.IN_REVIEW)}

ItemId = Annotated[str, Path(description="The item's `id`, as submitting returned it; not your `external_id`.")]


@router.post("/items", response={200: ItemOut, 202: ItemOut})
def submit_item(request: ApiRequest, body: ItemIn) -> Status[ItemOut]:
    """Start an item. Repeating an `external_id` with the same content returns the first item, with 200."""
    require(request.auth, Role.SUBMITTER)
    item, created = workflow.submit(request.auth, _pipeline(request.auth, body.pipeline), body.submission)
    return Status(202 if created else 200, ItemOut.of(item))


@router.post("/items/batch", response={202: BatchOut})
def submit_batch(request: ApiRequest, body: BatchIn) -> Status[BatchOut]:
    """Start up to 1,000 items, all or none. They yield to single items of the same priority."""
    require(request.auth, Role.SUBMITTER)
    places = defaultdict(list)
    for index, entry in enumerate(body.items):
        places[entry.pipeline].append(index)
    results: dict[int, workflow.Submitted | Refused] = {}
    with transaction.atomic():
        # Sorted, so that two batches lock their pipelines in the same order.
        for slug, indexes in sorted(places.items()):
            submissions = [body.items[index].submission for index in indexes]
            try:
                found = workflow.submit_all(request.auth, _pipeline(request.auth, slug), submissions, imported=True)
            except Refused as refusal:
                found = [refusal] * len(indexes)
            results.update(zip(indexes, found, strict=True))
        ordered = sorted(results.items())
        if refusals := [result.under(f"items[{index}]") for index, result in ordered if isinstance(result, Refused)]:
            kind = Conflict if all(isinstance(refusal, Conflict) for refusal in refusals) else Invalid
            raise kind.of([problem for refusal in refusals for problem in refusal.problems])
    entries = [BatchEntry.of(result) for _, result in ordered if not isinstance(result, Refused)]
    return Status(202, BatchOut(results=entries))


@router.get("/items", response=ItemPage)
def list_items(
    request: ApiRequest,
    pipeline: str = Query("", description="Only items of the pipeline with this slug."),
    state: str = Query("", description="Only items in this state."),
    stage: str = Query("", description="Only items that wait in the stage with this name."),
    thread: str = Query("", description="Only items of this conversation."),
    external_id: str = Query("", description="Only items with this id of yours."),
    limit: int = Query(50, ge=1, le=200, description="The most results on a page."),
    cursor: str = Query("", description="The `next` of the page before."),
) -> ItemPage:
    """Newest first, without revisions and decisions."""
    texts = {"stage": stage, "thread": thread, "external_id": external_id}
    for field, value in {"pipeline": pipeline, **texts, "cursor": cursor}.items():
        limits.check(value, field=field)
    if state and state not in State.values:
        raise Invalid(f"Choose one of: {', '.join(State.values)}.", field="state")
    filters = {"pipeline__slug": pipeline, "state": state, **texts}
    items = _items(request).filter(**{name: value for name, value in filters.items() if value})
    if cursor:
        last = _items(request).filter(public_id=cursor).values_list("pk", flat=True).first()
        if last is None:
            raise Invalid("Pass the `next` of the page before.", field="cursor")
        items = items.filter(pk__lt=last)
    page = list(items.order_by("-id")[: limit + 1])
    more = len(page) > limit
    return ItemPage(results=[ItemSummary.of(i) for i in page[:limit]], next=page[limit - 1].public_id if more else None)


@router.get("/items/{id}", response=ItemOut)
def get_item(
    request: ApiRequest,
    response: HttpResponse,
    id: ItemId,
    wait: int = Query(0, ge=0, le=LONGEST, description="Seconds to wait for `until`."),
    until: Literal["drafted", "decided"] = Query("drafted", description="What to wait for."),
) -> ItemOut:
    """With `wait`, the answer comes when no model is at work on the item (`drafted`), or when no reviewer is either
    (`decided`). If the time runs out first, it is the item as it then is, so check `state`.
    """
    item = _find(_items(request), id)
    if wait:
        unfinished = Item.objects.filter(pk=item.pk, state__in=UNFINISHED[until])
        wait_until(lambda: not unfinished.exists(), wait, request, response)
        item = _find(_items(request), id)
    return ItemOut.of(item)


@router.get("/items/{id}/record", response=Record)
def get_record(request: ApiRequest, id: ItemId) -> Record:
    """What was approved, its checks, who approved it and when, and its deliveries. 409 until the item is approved."""
    return Record.of(_find(_items(request), id))


@router.post("/items/{id}/decisions", response={201: ItemOut})
def decide(request: ApiRequest, id: ItemId, body: DecisionIn) -> Status[ItemOut]:
    """Approve, reject or decline. It takes effect at once, and needs the role reviewer."""
    item = _target(request, id)
    draft = _decided_on(request.auth, item, body)
    item = workflow.decide(
        request.auth,
        item,
        revision=body.revision,
        action=body.action,
        comments=[*_placed(body.comments, draft), Comment(text=body.comment or "")],
        whole=body.scope == "all",
        locked=body.locked,
        text=draft.text if draft and body.fields else body.text,
        overrule_checks=body.overrule_checks,
        approvals_seen=body.approvals,
        stage_seen=body.stage,
    )
    return Status(201, ItemOut.of(item))


@router.post("/items/{id}/revisions", response={201: ItemOut})
def submit_revision(request: ApiRequest, id: ItemId, body: RevisionIn) -> Status[ItemOut]:
    """Send the next draft of an item that is `awaiting_revision`. The critics check it before a person sees it."""
    content = Content.model_construct(text=body.text, files=body.files, report=body.report)
    item = workflow.revise(request.auth, _target(request, id), content, body.fields)
    return Status(201, ItemOut.of(item))


@router.post("/items/{id}/cancel", response=ItemOut)
def cancel_item(request: ApiRequest, id: ItemId) -> ItemOut:
    """Withdraw an item that is still open."""
    return ItemOut.of(workflow.cancel(request.auth, _target(request, id)))


@router.post("/items/{id}/retry", response=ItemOut)
def retry_item(request: ApiRequest, id: ItemId) -> ItemOut:
    """Resume a failed item, or run again the critics that could not run."""
    return ItemOut.of(workflow.retry(request.auth, _target(request, id)))


@router.post("/items/{id}/redo", response=ItemOut)
def redo_item(request: ApiRequest, id: ItemId) -> ItemOut:
    """Draft an undecided, failed or cancelled item again, on its pipeline's current version.

    It keeps its id, history and comments. Approvals of the old draft no longer count.
    """
    return ItemOut.of(workflow.redo(request.auth, _target(request, id)))


def _items(request: ApiRequest) -> QuerySet[Item]:
    return (
        Item.objects.filter(team=request.auth.team)
        .select_related("pipeline", "shown", "version")
        .defer("version__config")
    )


def _find(items: QuerySet[Item], id: str) -> Item:
    try:
        return items.get(public_id=storable(id))
    except Item.DoesNotExist:
        raise NotFound("There is no such item.", field="id") from None


def _target(request: ApiRequest, id: str) -> Item:
    """The item of a transition, which reads it again under its lock, and so needs no more of it than this."""
    return _find(request.auth.team.items.only("team", "pipeline", "thread"), id)


def _pipeline(member: Membership, slug: str) -> Pipeline:
    pipeline = member.team.pipelines.select_related("current").defer("current__config").filter(slug=slug).first()
    if pipeline is None:
        raise Invalid(f"There is no pipeline “{slug}”.", field="pipeline")
    return pipeline


def _decided_on(member: Membership, item: Item, body: DecisionIn) -> Content | None:
    """The draft with the caller's edit, where the request needs it. With no such draft, deciding is what refuses."""
    if body.fields is not None and body.text is not None:
        raise Invalid("Send `text` or `fields`, not both.", field="fields")
    seen = item.revisions.filter(number=body.revision).first() if body.comments or body.fields else None
    if seen is None:
        return None
    if body.text is None and not body.fields:
        return seen.content
    item = Item.objects.with_versions().get(pk=item.pk)
    require_reviewer(member, item)
    if body.fields:
        return formats.with_changed_fields(item.spec, seen.content, body.fields)
    return formats.edited_draft(item, seen.content, body.text or "")


def _placed(comments: list[CommentIn], draft: Content | None) -> Iterator[Comment]:
    for index, given in enumerate(comments):
        if given.start is not None and not given.quote:
            raise Invalid("A `start` needs a `quote`.", field=f"comments[{index}].quote")
        comment = transcript.Comment.model_construct(
            text=given.text, quote=given.quote, start=given.start, field=given.field or ""
        )
        try:
            yield Comment(**dict(with_place(comment, draft) if draft else comment))
        except ValueError as error:
            wrong = "field" if draft and comment.field not in ("", *draft.parts) else "quote"
            raise Invalid(storable(str(error)), field=f"comments[{index}].{wrong}") from None
