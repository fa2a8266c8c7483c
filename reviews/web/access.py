"""Who a page request acts as."""

from collections.abc import Callable
from functools import wraps
from typing import Any
from urllib.parse import urlsplit

from django.contrib.auth.views import redirect_to_login
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest
from django.http.response import HttpResponseBase
from django.utils.cache import add_never_cache_headers
from django_htmx.http import HttpResponseClientRedirect
from django_htmx.middleware import HtmxDetails

from reviews.models import Membership, Role

TEAM_SESSION_KEY = "team"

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
            member = current_member(request)
            if member is None:
                raise PermissionDenied("You are not in a team. Ask an admin to invite you.")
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
    if len(request.memberships) > 1:
        _follow_page(request)
    return request.member


def _follow_page(request: MemberRequest) -> None:
    """Act in the team whose page sent the request, though another tab has switched teams since."""
    team = request.headers.get("x-team") or request.POST.get("_team")
    for member in request.memberships:
        if member.team.public_id == team and member != request.member:
            request.member = member
            if not request.htmx:
                request.session[TEAM_SESSION_KEY] = member.team_id


def _to_sign_in(request: MemberRequest) -> HttpResponseBase:
    if not request.htmx:
        return redirect_to_login(request.get_full_path())
    # A plain redirect would put the sign-in page inside the fragment.
    page = urlsplit(request.htmx.current_url_abs_path or "/")
    return HttpResponseClientRedirect(redirect_to_login(page.geturl()).url)
