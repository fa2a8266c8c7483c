"""Signing in, and a person's own account."""

import logging
from typing import Any

from allauth.account import views as allauth
from allauth.mfa.models import Authenticator
from django.conf import settings
from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache

from reviews.features.people import first_admin
from reviews.web.access import current_member

from .forms import ChangePasswordForm, NewPasswordForm, ProfileForm, SignInForm

logger = logging.getLogger(__name__)


def sso_name() -> str:
    """What people call the sign-on provider; empty when there is none."""
    return settings.REDRAFT_OIDC_NAME if settings.REDRAFT_OIDC_ISSUER else ""


class SignIn(allauth.LoginView):
    form_class = SignInForm

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        return super().get_context_data(**kwargs) | {
            "sso_name": sso_name(),
            "needs_setup": bool(first_admin.setup_token()),
        }


class ChangePassword(allauth.PasswordChangeView):
    form_class = ChangePasswordForm


class ChooseNewPassword(allauth.PasswordResetFromKeyView):
    form_class = NewPasswordForm


class ResetPassword(allauth.PasswordResetView):
    def dispatch(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        if not settings.EMAIL_URL:
            return render(request, "people/password_reset_no_email.html")
        return super().dispatch(request, *args, **kwargs)

    def form_valid(self, form: Any) -> HttpResponse:
        try:
            return super().form_valid(form)
        except OSError as error:
            logger.error("A password reset email could not be sent through EMAIL_URL: %r", error)
            form.add_error(None, "The email could not be sent. Try again later, or tell whoever runs this server.")
            return self.form_invalid(form)


@never_cache
@login_required
def account(request: Any) -> HttpResponse:
    """Open to someone without a team too. The email address is the person's identity, and cannot be changed."""
    user = request.user
    form = ProfileForm(request.POST if request.method == "POST" else None, initial={"name": user.name})
    if form.is_valid():
        user.name = form.cleaned_data["name"]
        user.save(update_fields=["name"])
        messages.success(request, "Your name is saved.")
        return redirect("account")
    current_member(request)
    context = {
        "form": form,
        "sso_name": sso_name(),
        "two_step": {entry.type: entry.wrap() for entry in Authenticator.objects.filter(user=user)},
    }
    return render(request, "people/account.html", context, status=422 if form.errors else 200)
