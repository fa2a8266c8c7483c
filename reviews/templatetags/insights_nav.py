from typing import Any

from django import template
from django.urls import NoReverseMatch, resolve, reverse

from ..access import current_member
from ..navigation import Entry

register = template.Library()

TABS = {
    "insights": "Overview",
    "proposals": "Proposals",
    "backtests": "Backtests",
    "blind_review": "Blind review",
    "auto_approval": "Auto-approval",
}


@register.simple_tag(takes_context=True)
def insights_tabs(context: Any) -> list[Entry]:
    """The pages that the person may open. The current one is the longest address that this page lies under."""
    request = context["request"]
    member, urls = current_member(request), {}
    for name, label in TABS.items():
        try:
            url = reverse(name)
        except NoReverseMatch:
            continue
        if member and member.has(resolve(url).func.required_role):  # type: ignore[attr-defined]
            urls[url] = label
    current = max((url for url in urls if request.path.startswith(url)), key=len, default="")
    return [Entry(label, url, url == current) for url, label in urls.items()]
