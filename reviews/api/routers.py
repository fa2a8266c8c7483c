from datetime import datetime
from decimal import Decimal
from typing import Annotated, Self

from ninja import Path, Query, Router, Schema, Status
from pydantic import ConfigDict, Field

from agents.values import Value
from reviews.core import limits
from reviews.core.errors import Invalid
from reviews.engine.workflow.eligibility import require
from reviews.features.routers import receiving
from reviews.features.routers.counts import Totals
from reviews.models import Role, routers

from .auth import ApiRequest

router = Router(tags=["Routers"])

RouterSlug = Annotated[str, Path(description="The router's slug, as `GET /routers` lists it.")]


class RouterEventIn(Value):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    text: str = Field(min_length=1, max_length=receiving.TEXT, description="What is routed, such as a line of a log.")
    key: str | None = Field(None, max_length=receiving.KEY, description="Whom or what it is about, such as an address.")
    id: str | None = Field(None, max_length=receiving.KEY, description="Your own id. An event sent again counts once.")


class RouterEventsIn(Value):
    events: list[RouterEventIn] = Field(max_length=receiving.BATCH, description="In the order in which they happened.")


class RouterReceipt(Schema):
    accepted: int = Field(description="Events that were stored.")
    duplicates: int = Field(description="Events whose id was known already.")
    pending: int = Field(description="Those of the accepted that wait for the model.")


class RouterOut(Schema):
    slug: str = Field(description="Its name in addresses.")
    name: str = Field(description="What pages call it.")
    version: int = Field(description="The number of the version that routes new events.")
    archived: bool = Field(description="It takes no new events.")
    pending: int = Field(description="Events that wait for the model.")
    counts: dict[str, int] = Field(description="Every event so far, by the route that the router gave it.")
    handled: dict[str, int] = Field(description="The same events by `pattern`, `model` and `escalation`.")
    corrected: int = Field(description="Events whose route a person corrected.")
    correction_rate: float | None = Field(description="Corrections over all events that were not unsure.")
    cost: float | None = Field(description="US dollars; null when a call's price is unknown.")
    failure: str | None = Field(description="Set while the model does not answer.")

    @classmethod
    def of(cls, router: routers.Router) -> Self:
        totals = Totals.of(router)
        figures = ("pending", "counts", "handled", "corrected", "correction_rate")
        return cls(
            slug=router.slug,
            name=router.name,
            version=router.version.number,
            archived=router.archived,
            cost=_dollars(totals.cost),
            failure=router.failure or None,
            **{name: getattr(totals, name) for name in figures},
        )


class RouterList(Schema):
    results: list[RouterOut] = Field(description="By name.")


class RouterEventOut(Schema):
    number: int = Field(description="Counts from 1 within the router.")
    id: str | None = Field(description="Your own id, if you sent one.")
    text: str = Field(description="As it was sent.")
    key: str | None = Field(description="Whom or what it is about.")
    received_at: datetime = Field(description="When it was accepted.")
    route: str | None = Field(description="Null while it waits for the model.")
    arguments: dict[str, str] = Field(description="The values for its route's action.")
    reason: str | None = Field(description="Why it is unsure.")
    decided_by: routers.DecidedBy | None = Field(description="What gave it its route.")
    pattern: str | None = Field(description="The pattern that matched, if one did.")
    model: str | None = Field(description="The model that was asked, if one was.")
    version: int = Field(description="The router's version at the time.")
    latency_ms: int | None = Field(description="From intake to its action.")
    model_ms: int = Field(description="Time spent in model calls.")
    cost: float | None = Field(description="US dollars; null when a price is unknown.")
    item: str | None = Field(description="The id of the item that its route's action made or joined.")
    window_item: str | None = Field(description="The id of the item that a window made when it counted this event.")
    corrected_to: str | None = Field(description="The route that a person gave it instead.")

    @classmethod
    def of(cls, event: routers.RoutedEvent) -> Self:
        item, window_item = (each and each.item for each in (event.reaction, event.burst))
        optional = ("key", "route", "reason", "decided_by", "pattern", "model")
        return cls(
            number=event.number,
            id=event.external_id,
            text=event.text,
            received_at=event.created_at,
            arguments=event.arguments,
            version=event.version.number,
            latency_ms=event.latency_ms if event.route else None,
            model_ms=event.model_ms,
            cost=_dollars(event.cost),
            item=item.public_id if item else None,
            window_item=window_item.public_id if window_item else None,
            corrected_to=event.correction.route if hasattr(event, "correction") else None,
            **{name: getattr(event, name) or None for name in optional},
        )


class RouterEventPage(Schema):
    results: list[RouterEventOut] = Field(description="Newest first.")
    next: str | None = Field(description="The cursor of the next page.")


def _dollars(cost: Decimal | None) -> float | None:
    return None if cost is None else float(cost)


@router.get("/routers", response=RouterList)
def list_routers(request: ApiRequest) -> RouterList:
    """The team's routers, with their counts."""
    found = request.auth.team.routers.select_related("current").prefetch_related("tallies")
    return RouterList(results=[RouterOut.of(each) for each in found])


@router.get("/routers/{slug}", response=RouterOut)
def get_router(request: ApiRequest, slug: RouterSlug) -> RouterOut:
    """`pending` and `counts` add up to every event ever accepted, pruned ones too."""
    return RouterOut.of(receiving.find_router(request.auth.team, slug))


@router.post("/routers/{slug}/events", response={202: RouterReceipt})
def send_events(request: ApiRequest, slug: RouterSlug, body: RouterEventsIn) -> Status[RouterReceipt]:
    """The whole batch is stored before the answer, or none of it."""
    require(request.auth, Role.SUBMITTER)
    batch = [receiving.Incoming(event.text, event.key or "", event.id or "") for event in body.events]
    events, duplicates = receiving.receive(receiving.find_router(request.auth.team, slug), batch)
    pending = sum(not event.route for event in events)
    return Status(202, RouterReceipt(accepted=len(events), duplicates=duplicates, pending=pending))


@router.get("/routers/{slug}/events", response=RouterEventPage)
def list_router_events(
    request: ApiRequest,
    slug: RouterSlug,
    route: str = Query("", description="Only events with this route."),
    limit: int = Query(50, ge=1, le=200, description="The most results on a page."),
    cursor: str = Query("", description="The `next` of the page before."),
) -> RouterEventPage:
    """Newest first."""
    limits.check(route, field="route")
    events = receiving.find_router(request.auth.team, slug).events.with_details()
    if route:
        events = events.filter(route=route)
    if cursor:
        if not (cursor.isdecimal() and len(cursor) < 19):
            raise Invalid("Pass the `next` of the page before.", field="cursor")
        events = events.filter(number__lt=int(cursor))
    page = list(events.order_by("-number")[: limit + 1])
    next = str(page[limit - 1].number) if len(page) > limit else None
    return RouterEventPage(results=[RouterEventOut.of(event) for event in page[:limit]], next=next)
