"""How figures read on the Insights pages."""

from typing import Any

from django import template

from reviews.core.formatting import span
from reviews.core.statistics import Rate
from reviews.features.insights.figures import estimate

register = template.Library()
register.filter(estimate)
register.filter(span)


@register.filter
def percent(share: float) -> str:
    """A share near either end keeps a decimal, so that it does not read as none or all."""
    return f"{share:.1%}" if 0 < share < 0.01 or 0.99 < share < 1 else f"{share:.0%}"


@register.filter
def fine_percent(share: float) -> str:
    return f"{round(share * 100, 2):g}%"


@register.inclusion_tag("insights/rate.html")
def rate_cell(rate: Rate, series: str = "") -> dict[str, Any]:
    """A table's cell with a rate, its counts and its interval. Given a `series`, it is drawn as a bar too."""
    return {"rate": rate, "found": estimate(rate), "series": series}
