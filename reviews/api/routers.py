from datetime import datetime
from decimal import Decimal
from typing import Self

from ninja import Query, Router, Schema, Status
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


class RouterEventIn(Value):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    text: str = Field(min_length=1, max_length=receiving.TEXT)
    key: str | None = Field(None, max_length=receiving.KEY, description="Whom or what it is about, such as an address.")
    id: str | None = Field(None, max_length=receiving.KEY, description="Your own id. An event sent again counts once.")


class RouterEventsIn(Value):
    events: list[RouterEventIn] = Field(max_length=receiving.BATCH)


class RouterReceipt(Schema):
    accepted: int
    duplicates: int = Field(description="Events whose id was known already.")
    pending: int = Field(description="Those of the accepted that wait for the model.")


class RouterOut(Schema):
    slug: str
    name: str
    version: int
    archived: bool
    pending: int = Field(description="Events that wait for the model.")
    counts: dict[str, int] = Field(description="Every event so far, by the route that the router gave it.")
    handled: dict[str, int] = Field(description="The same events by `pattern`, `model` and `escalation`.")
    corrected: int
    correction_rate: float | None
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
    results: list[RouterOut]


class RouterEventOut(Schema):
    number: int
    id: str | None
    text: str
    key: str | None
    received_at: datetime
    route: str | None = Field(description="Null while it waits for the model.")
    arguments: dict[str, str]
    reason: str | None = Field(description="Why it is unsure.")
    decided_by: routers.DecidedBy | None
    pattern: str | None
    model: str | None
    version: int
    latency_ms: int | None = Field(description="From intake to its action.")
    model_ms: int
    cost: float | None
    item: str | None
    window_item: str | None
    corrected_to: str | None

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
    results: list[RouterEventOut]
    next: str | None


def _dollars(cost: Decimal | None) -> float | None:
    return None if cost is None else float(cost)


@router.get("/routers", response=RouterList)
def list_routers(request: ApiRequest) -> RouterList:
    """The team's routers, with their counts."""
    found = request.auth.team.routers.select_related("current").prefetch_related("tallies")
    return RouterList(results=[RouterOut.of(each) for each in found])


@router.get("/routers/{slug}", response=RouterOut)
def get_router(request: ApiRequest, slug: str) -> RouterOut:
    """`pending` and `counts` add up to every event ever accepted, pruned ones too."""
    return RouterOut.of(receiving.find_router(request.auth.team, slug))


@router.post("/routers/{slug}/events", response={202: RouterReceipt})
def send_events(request: ApiRequest, slug: str, body: RouterEventsIn) -> Status[RouterReceipt]:
    """The whole batch is stored before the answer, or none of it."""
    require(request.auth, Role.SUBMITTER)
    batch = [receiving.Incoming(event.text, event.key or "", event.id or "") for event in body.events]
    events, duplicates = receiving.receive(receiving.find_router(request.auth.team, slug), batch)
    pending = sum(not event.route for event in events)
    return Status(202, RouterReceipt(accepted=len(events), duplicates=duplicates, pending=pending))


@router.get("/routers/{slug}/events", response=RouterEventPage)
def list_router_events(
    request: ApiRequest,
    slug: str,
    route: str = "",
    limit: int = Query(50, ge=1, le=200),
    cursor: str = "",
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
