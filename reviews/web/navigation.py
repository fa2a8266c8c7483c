"""The menus. A page is listed for those whose role passes its view's own `requires`."""

from functools import cache
from typing import NamedTuple

from django.urls import resolve, reverse

from reviews.models import Membership, Role

MENUS = {
    "top": {
        "review": "Review",
        "items": "Items",
        "pipelines": "Pipelines",
        "critics": "Critics",
        "references": "References",
        "routers": "Routers",
        "insights": "Insights",
        "settings": "Settings",
    },
    "insights": {
        "insights": "Overview",
        "proposals": "Proposals",
        "backtests": "Backtests",
        "blind_review": "Blind review",
        "auto_approval": "Auto-approval",
    },
    "settings": {
        "status": "Status",
        "providers": "Providers",
        "secrets": "Secrets",
        "sources": "Sources",
        "webhooks": "Webhooks",
        "notifications": "Notifications",
        "people": "People",
        "api_keys": "API keys",
        "audit_log": "Audit log",
        "teams": "Teams",
        "account": "Your account",
    },
}


class Entry(NamedTuple):
    label: str
    url: str
    current: bool


def entries(menu: str, member: Membership | None, path: str = "") -> list[Entry]:
    """The pages that this person may open. The current one is the longest address that `path` lies under."""
    allowed = {url: label for label, url, role in _pages(menu) if role is None or (member and member.has(role))}
    current = max((url for url in allowed if path.startswith(url)), key=len, default="")
    return [Entry(label, url, url == current) for url, label in allowed.items()]


@cache
def _pages(menu: str) -> list[tuple[str, str, Role | None]]:
    urls = {label: reverse(name) for name, label in MENUS[menu].items()}
    return [(label, url, getattr(resolve(url).func, "required_role", None)) for label, url in urls.items()]
