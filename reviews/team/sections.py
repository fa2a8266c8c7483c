"""The side navigation of the settings pages."""

from typing import NamedTuple

from django.http import HttpResponse
from django.shortcuts import redirect
from django.urls import NoReverseMatch, resolve, reverse

from ..access import MemberRequest, requires
from ..models import Membership, Role

SECTIONS = {
    "status": "Status",
    "providers": "Providers",
    "secrets": "Secrets",
    "webhooks": "Webhooks",
    "notifications": "Notifications",
    "people": "People",
    "api_keys": "API keys",
    "audit_log": "Audit log",
    "teams": "Teams",
    "account": "Your account",
}


class Section(NamedTuple):
    label: str
    url: str


def sections_for(member: Membership | None) -> list[Section]:
    """The pages that exist and that this person may open, going by each view's own `requires`."""
    sections = []
    for name, label in SECTIONS.items():
        try:
            url = reverse(name)
        except NoReverseMatch:
            continue
        role = getattr(resolve(url).func, "required_role", None)
        if role is None or (member and member.has(role)):
            sections.append(Section(label, url))
    return sections


@requires(Role.VIEWER)
def settings_home(request: MemberRequest) -> HttpResponse:
    return redirect(sections_for(request.member)[0].url)
