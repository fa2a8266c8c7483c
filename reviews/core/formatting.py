"""Amounts and lengths of time as people read them."""

from decimal import Decimal

MINUTE, HOUR, DAY = 60, 3600, 86400


def money(amount: Decimal | float | None) -> str:
    """US dollars. An unknown cost never reads as zero, nor does a tiny one."""
    if amount is None:
        return "cost unknown"
    if 0 < amount < 0.0001:
        return "under $0.0001"
    if 0 < amount < 1:
        return f"${amount:.4f}".removesuffix("0").removesuffix("0")
    return f"${amount:,.2f}"


def span(seconds: float) -> str:
    """A length of time, rounded, with a decimal where it is only a few of its unit."""
    for unit, size, least in (("days", DAY, 2), ("h", HOUR, 1), ("min", MINUTE, 1)):
        if seconds >= size * least:
            return f"{round(seconds / size, 1 if seconds < size * 10 else 0):g} {unit}"
    return f"{seconds:.0f} s"
