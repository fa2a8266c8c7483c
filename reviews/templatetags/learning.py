from typing import Any

from django import template

from reviews.core.statistics import Rate
from reviews.features.learning.forms import DraftsForm

register = template.Library()


@register.inclusion_tag("learning/panel.html", takes_context=True)
def backtest_panel(context: Any, critic: str) -> dict[str, Any]:
    """For the critic editor's form. `critic` is the slug, and empty for a new one."""
    return {"form": DraftsForm(context["request"].member.team, critic=critic)}


@register.filter
def with_interval(rate: Rate) -> str:
    """A rate with its 95% interval."""
    interval = rate.interval
    return f"{rate.value:.0%} ({interval.low * 100:.0f} to {interval.high:.0%})" if interval else ""


@register.filter
def kappa(value: float | None) -> str:
    return "undefined" if value is None else f"{value:z.2f}".replace("-", "−")
