"""Who a page request acts as."""

from collections.abc import Callable
from functools import wraps
from typing import Any
from urllib.parse import urlsplit

from django.contrib.auth.views import redirect_to_login
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponseRedirect
from django.http.response import HttpResponseBase
from django.shortcuts import render
from django.utils.cache import add_never_cache_headers
from django.utils.encoding import escape_uri_path
from django_htmx.http import HttpResponseClientRedirect
from django_htmx.middleware import HtmxDetails

from reviews.models import Membership, Role, Team

from .once import TOKEN_FIELD, sent_values

TEAM_SESSION_KEY = "team"
TEAM_PARAMETER = "team"
MEMBER_FIELD = "_member"
"""In a form: the membership, and so the person and the team, that its page was drawn for."""

View = Callable[..., HttpResponseBase]


class MemberRequest(HttpRequest):
    """A request that has passed `requires`."""

    member: Membership
    memberships: list[Membership]
    htmx: HtmxDetails


def requires(role: Role) -> Callable[[View], View]:
    """Let in a signed-in person with at least `role` in their current team, as `request.member`."""

    def decorate(view: View) -> View:
        @wraps(view)
        def guarded(request: MemberRequest, *args: Any, **kwargs: Any) -> HttpResponseBase:
            if not request.user.is_authenticated:
                return _to_sign_in(request)
            if current_member(request) is None:
                raise PermissionDenied("You are not in a team. Ask an admin to invite you.")
            if request.method == "GET" and TEAM_PARAMETER in request.GET:
                return _follow_link(request)
            _follow_page(request)
            member = request.member
            if not member.has(role):
                raise PermissionDenied(f"This needs the role {role.value} or higher; yours is {member.role}.")
            response = view(request, *args, **kwargs)
            add_never_cache_headers(response)
            return response

        guarded.required_role = role  # type: ignore[attr-defined]
        return guarded

    return decorate


def current_member(request: Any) -> Membership | None:
    """The signed-in person in the team they chose, or else in their first. It is kept on the request."""
    if hasattr(request, "member"):
        return request.member
    user = getattr(request, "user", None)
    request.memberships = []
    if user and user.is_authenticated:
        request.memberships = list(Membership.objects.active().filter(user=user.pk).order_by("id"))
    chosen = [member for member in request.memberships if member.team_id == request.session.get(TEAM_SESSION_KEY)]
    request.member = next(iter(chosen or request.memberships), None)
    return request.member


def in_team(path: str, team: Team) -> str:
    """A link for use outside the app. It opens `path` in `team`, whichever team its reader was last in."""
    return f"{path}{'&' if '?' in path else '?'}{TEAM_PARAMETER}={team.public_id}"


def _follow_link(request: MemberRequest) -> HttpResponseBase:
    query = request.GET.copy()
    named = query.pop(TEAM_PARAMETER)[-1]
    member = next((member for member in request.memberships if member.team.public_id == named), None)
    if member is None:
        raise PermissionDenied("This link is for a team that you are not in. Ask one of its admins to invite you.")
    request.session[TEAM_SESSION_KEY] = member.team_id
    path = escape_uri_path(request.path)
    return HttpResponseRedirect(f"{path}?{query.urlencode()}" if query else path)


def _follow_page(request: MemberRequest) -> None:
    """Act in the team whose page sent the request, though another tab has switched teams since, or else refuse."""
    named = request.POST.get(MEMBER_FIELD) or request.headers.get("x-member")
    if not named or named == request.member.public_id:
        return
    member = next((member for member in request.memberships if member.public_id == named), None)
    if member is None:
        raise PermissionDenied(
            "Nothing was changed. That page was opened in a team that you are no longer in, or by someone else."
        )
    request.member = member
    if request.method == "POST" and TOKEN_FIELD in request.POST and not request.htmx:
        # The page that follows the form shows the result, so it must be of the same team.
        request.session[TEAM_SESSION_KEY] = member.team_id


def _to_sign_in(request: MemberRequest) -> HttpResponseBase:
    if not request.htmx:
        # A page cannot hold a file for the browser to send again.
        if TOKEN_FIELD in request.POST and not request.FILES:
            response = render(request, "web/form_held.html", {"values": sent_values(request)}, status=403)
            add_never_cache_headers(response)
            return response
        return redirect_to_login(request.get_full_path())
    # A plain redirect would put the sign-in page inside the fragment.
    page = urlsplit(request.htmx.current_url_abs_path or "/")
    return HttpResponseClientRedirect(redirect_to_login(page.geturl()).url)
