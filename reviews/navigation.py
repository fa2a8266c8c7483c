"""The top navigation."""

from typing import NamedTuple

from django.urls import NoReverseMatch, resolve, reverse

from .models import Membership, Role

SECTIONS = {
    "review": "Review",
    "items": "Items",
    "pipelines": "Pipelines",
    "critics": "Critics",
    "routers": "Routers",
    "insights": "Insights",
    "settings": "Settings",
}


class Entry(NamedTuple):
    label: str
    url: str
    current: bool


def entries(member: Membership, path: str) -> list[Entry]:
    """The sections that this person may open. The current one is that whose address `path` lies under."""
    found = []
    for name, label in SECTIONS.items():
        try:
            url = reverse(name)
        except NoReverseMatch:
            continue
        if member.has(getattr(resolve(url).func, "required_role", Role.VIEWER)):
            found.append(Entry(label, url, path.startswith(url)))
    return found
