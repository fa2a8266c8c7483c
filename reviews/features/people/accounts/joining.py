"""The page behind an invitation's link."""

from typing import Any

from allauth.account.utils import perform_login
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.debug import sensitive_post_parameters

from reviews.core.errors import Refused
from reviews.features.people import invitations
from reviews.models import User
from reviews.web.access import TEAM_SESSION_KEY
from reviews.web.forms import PlainForm

from .forms import NewAccountForm
from .views import sso_name


@never_cache
@sensitive_post_parameters("password")
def join(request: Any, token: str) -> HttpResponse:
    invitation = invitations.find(token)
    if invitation is None:
        return render(request, "people/join_gone.html", status=404)
    if request.user.is_authenticated:
        step = "confirm" if request.user.email == invitation.email else "sign_out"
    else:
        step = "sign_in" if User.objects.filter(email=invitation.email).exists() else "create"
    form = (NewAccountForm if step == "create" else PlainForm)(request.POST if request.method == "POST" else None)
    if step in ("create", "confirm") and form.is_valid():
        try:
            if step == "create":
                member = invitations.accept_as_new(invitation, **form.cleaned_data)
            else:
                member = invitations.accept(invitation, request.user)
        except Refused as refusal:
            form.refuse(refusal)
        else:
            response = perform_login(request, member.user) if step == "create" else redirect("/")
            request.session[TEAM_SESSION_KEY] = member.team_id
            messages.success(request, f"You have joined {member.team}.")
            return response
    context = {"invitation": invitation, "step": step, "form": form, "sso_name": sso_name()}
    return render(request, "people/join.html", context, status=422 if form.errors else 200)
