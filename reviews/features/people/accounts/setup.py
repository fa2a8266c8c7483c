"""The one-time link that creates the first admin."""

from allauth.account.utils import perform_login
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.cache import never_cache
from django.views.decorators.debug import sensitive_post_parameters

from reviews.core.errors import Refused
from reviews.features.people import first_admin

from .forms import FirstAdminForm


@never_cache
@sensitive_post_parameters("password")
def setup(request: HttpRequest, token: str) -> HttpResponse:
    if first_admin.setup_token() is None:
        return render(request, "people/setup_done.html", status=410)
    if not first_admin.is_setup_token(token):
        raise Http404
    form = FirstAdminForm(request.POST if request.method == "POST" else None)
    if form.is_valid():
        try:
            member = first_admin.add_first_admin(token, **form.cleaned_data)
        except Refused as refusal:
            form.refuse(refusal)
        else:
            return perform_login(request, member.user)
    return render(request, "people/setup.html", {"form": form}, status=422 if form.errors else 200)
