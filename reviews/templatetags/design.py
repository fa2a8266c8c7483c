"""Tags and filters of the design system. docs/design-system.md describes them."""

import json
from collections.abc import Mapping
from datetime import datetime, timedelta
from functools import cache
from pathlib import Path
from typing import Any

from django import template
from django.contrib.staticfiles import finders
from django.template import Context
from django.utils import timezone
from django.utils.safestring import mark_safe

from reviews.core.formatting import money
from reviews.web import navigation as sections
from reviews.web.access import current_member

register = template.Library()
register.filter(money)


@register.simple_tag(takes_context=True)
def navigation(context: Context, menu: str) -> list[sections.Entry]:
    request = context.get("request")
    return sections.entries(menu, current_member(request), request.path) if request else []


@register.simple_tag(takes_context=True)
def theme(context: Context) -> str:
    chosen = getattr(context.get("request"), "COOKIES", {}).get("redraft_theme")
    return chosen if chosen in ("light", "dark") else "system"


@register.simple_tag
def icon(name: str) -> str:
    return mark_safe(f'<svg class="icon" viewBox="0 0 24 24" aria-hidden="true">{_icons()[name]}</svg>')


@cache
def _icons() -> dict[str, str]:
    return json.loads(Path(str(finders.find("vendor/lucide/icons.json"))).read_text())


@register.filter
def pairs(mapping: Mapping[str, Any] | None) -> list[tuple[str, Any]]:
    """In place of `mapping.items`, which a key named "items" would hide."""
    return list(mapping.items()) if mapping else []


@register.filter
def duration(span: timedelta | float | None) -> str:
    """A length of time, or a number of seconds, in its one most useful unit."""
    if span is None:
        return ""
    seconds = abs(span.total_seconds() if isinstance(span, timedelta) else span)
    for unit, size, least in (("days", 86400, 2), ("h", 3600, 2), ("min", 60, 1)):
        if seconds >= size * least:
            return f"{seconds // size:.0f} {unit}"
    return f"{seconds:.0f} s"


@register.filter
def ago(moment: datetime | None) -> str:
    """A moment relative to now, with the exact time on hover."""
    if not moment:
        return ""
    span = timezone.now() - moment
    if abs(span) < timedelta(minutes=1):
        words = "just now" if span >= timedelta() else "in under a minute"
    else:
        words = f"{duration(span)} ago" if span > timedelta() else f"in {duration(span)}"
    exact = f"{moment.astimezone(timezone.get_default_timezone()):%Y-%m-%d %H:%M:%S %Z}"
    return mark_safe(f'<time datetime="{moment.isoformat(timespec="seconds")}" title="{exact}">{words}</time>')
