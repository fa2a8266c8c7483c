"""Keeping and reading a router's totals."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from decimal import Decimal
from typing import Self

from django.db.models import F

from agents.triage import UNSURE
from reviews.models.routers import DecidedBy, RoutedEvent, Router, Tally

SHARES = {
    DecidedBy.PATTERN: "pattern",
    DecidedBy.MODEL: "model",
    DecidedBy.REUSE: "model",
    DecidedBy.PERSON: "escalation",
    DecidedBy.FALLBACK: "escalation",
}


def add(router: Router, route: str = "", decided_by: str = "", **amounts: int | Decimal) -> None:
    """Change one tally of a locked router. With no route, it is that of the waiting events."""
    row = Tally.objects.filter(router=router, route=route, decided_by=decided_by)
    if not row.update(**{name: F(name) + amount for name, amount in amounts.items()}):
        Tally.objects.create(router=router, route=route, decided_by=decided_by, **amounts)


def add_events(router: Router, events: Iterable[RoutedEvent]) -> None:
    costs: dict[tuple[str, str], list[Decimal | None]] = defaultdict(list)
    for event in events:
        costs[event.route, event.decided_by].append(event.cost)
    for (route, decided_by), group in costs.items():
        known_cost = sum(cost for cost in group if cost)
        add(router, route, decided_by, count=len(group), unpriced=group.count(None), cost=known_cost)


@dataclass(frozen=True)
class Totals:
    """Read in one query, so that no event is seen both waiting and routed."""

    tallies: list[Tally]
    routes: list[str]

    @classmethod
    def of(cls, router: Router) -> Self:
        return cls(list(router.tallies.all()), [*(route.name for route in router.version.spec.routes), UNSURE])

    def on(self, route: str) -> "Totals":
        return Totals([tally for tally in self.tallies if tally.route == route], [route])

    @property
    def pending(self) -> int:
        return sum(tally.count for tally in self.tallies if not tally.route)

    @property
    def routed(self) -> int:
        return sum(tally.count for tally in self.tallies if tally.route)

    @property
    def counts(self) -> dict[str, int]:
        """Every route of the newest version, then any earlier one that had events."""
        counts = dict.fromkeys(self.routes, 0)
        for tally in self.tallies:
            if tally.route:
                counts[tally.route] = counts.get(tally.route, 0) + tally.count
        return counts

    @property
    def handled(self) -> dict[str, int]:
        handled = dict.fromkeys(SHARES.values(), 0)
        for tally in self.tallies:
            if tally.route:
                handled["escalation" if tally.route == UNSURE else SHARES[DecidedBy(tally.decided_by)]] += tally.count
        return handled

    @property
    def corrected(self) -> int:
        """Giving an unsure event its route corrects nothing: the router had not chosen one."""
        return sum(tally.corrected for tally in self.tallies if tally.route != UNSURE)

    @property
    def correction_rate(self) -> float | None:
        decided = self.routed - self.counts.get(UNSURE, 0)
        return self.corrected / decided if decided else None

    @property
    def cost(self) -> Decimal | None:
        return _cost_of(self.tallies)

    @property
    def model_cost(self) -> Decimal | None:
        """Of the events that the model gave a route."""
        return _cost_of([tally for tally in self.tallies if tally.route != UNSURE])

    @property
    def unsure_cost(self) -> Decimal | None:
        return _cost_of([tally for tally in self.tallies if tally.route == UNSURE])


def _cost_of(tallies: list[Tally]) -> Decimal | None:
    unpriced = any(tally.unpriced for tally in tallies)
    return None if unpriced else sum((tally.cost for tally in tallies), Decimal(0))
