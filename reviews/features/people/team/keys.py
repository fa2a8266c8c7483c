"""The API keys page. Everyone makes keys for themselves; admins also see and revoke those of their team."""

from django.contrib import messages
from django.db.models import F, QuerySet
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from reviews.features.people.keys import add_key, revoke_key
from reviews.models import ApiKey, Membership, Role
from reviews.web.access import MemberRequest, requires
from reviews.web.mail import public_url

from .forms import KeyForm


@requires(Role.VIEWER)
def api_keys(request: MemberRequest) -> HttpResponse:
    member, new_key = request.member, ""
    form = KeyForm(request.POST if request.method == "POST" else None)
    if form.is_valid():
        new_key = add_key(member, name=form.cleaned_data["name"], actor=member.user)
        form = KeyForm()
    context = {
        "form": form,
        "new_key": new_key,
        "api_url": public_url(request, "/api/v1"),
        "keys": _visible_to(member).order_by(F("revoked_at").desc(nulls_first=True), "-id"),
    }
    return render(request, "people/api_keys.html", context, status=422 if form.errors else 200)


@requires(Role.VIEWER)
@require_POST
def api_key_revoke(request: MemberRequest, public_id: str) -> HttpResponse:
    key = get_object_or_404(_visible_to(request.member), public_id=public_id)
    revoke_key(request.member, key)
    messages.success(request, f"The key {key.prefix}… is revoked.")
    return redirect("api_keys")


def _visible_to(member: Membership) -> QuerySet[ApiKey]:
    keys = ApiKey.objects.filter(member__team=member.team_id).select_related("member__user")
    return keys if member.is_admin else keys.filter(member=member)
