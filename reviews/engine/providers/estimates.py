"""A range of calls and cost, shown before anything is spent."""

from decimal import Decimal

from agents.values import Value
from reviews.core.formatting import money

CRITIC_PROMPT_TOKENS = 350
CRITIQUE_TOKENS = 150


class Estimate(Value):
    """From every first draft passing to every allowed call being made. Redrafts after a rejection come on top."""

    least_calls: int = 0
    most_calls: int = 0
    least_cost: Decimal | None = Decimal(0)
    most_cost: Decimal | None = Decimal(0)
    unpriced: list[str] = []

    @classmethod
    def of(cls, calls: tuple[int, int], cost: tuple[Decimal, Decimal], unpriced: list[str]) -> "Estimate":
        """Each pair is the least and the most. With a model that has no price, the cost is unknown."""
        least, most = (None, None) if unpriced else cost
        return cls(least_calls=calls[0], most_calls=calls[1], least_cost=least, most_cost=most, unpriced=unpriced)

    def __add__(self, other: "Estimate") -> "Estimate":
        both = self, other
        return Estimate.of(
            (sum(each.least_calls for each in both), sum(each.most_calls for each in both)),
            (Decimal(sum(each.least_cost or 0 for each in both)), Decimal(sum(each.most_cost or 0 for each in both))),
            sorted({*self.unpriced, *other.unpriced}),
        )

    @property
    def calls(self) -> str:
        return _span(f"{self.least_calls:,}", f"{self.most_calls:,}")

    @property
    def cost(self) -> str:
        return "unknown" if self.unpriced else _span(_rounded(self.least_cost), _rounded(self.most_cost))

    def __str__(self) -> str:
        why = f" (no price is set for {', '.join(self.unpriced)})" if self.unpriced else ""
        return f"Estimated cost: {self.cost}{why}. Model calls: {self.calls}."


def _rounded(amount: Decimal | None) -> str:
    return f"${amount:,.2f}" if amount and amount >= Decimal("0.01") else money(amount)


def _span(least: str, most: str) -> str:
    return least if least == most else f"{least} to {most}"
