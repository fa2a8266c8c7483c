"""Single sign-on with OpenID Connect. A verified email address is the whole identity; no token is kept."""

import logging
from typing import Any, NoReturn

from allauth.account.models import EmailAddress
from allauth.account.utils import get_next_redirect_url
from allauth.core.exceptions import ImmediateHttpResponse
from allauth.socialaccount.adapter import DefaultSocialAccountAdapter, get_adapter
from allauth.socialaccount.models import SocialLogin
from allauth.socialaccount.providers.base import AuthError
from allauth.socialaccount.providers.openid_connect import views
from django.conf import settings
from django.contrib import messages
from django.db import transaction
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.cache import never_cache
from requests import RequestException, Session

from reviews.core import limits
from reviews.core.event_types import EventType
from reviews.core.outbound import outbound
from reviews.features.people import invitations, users
from reviews.models import Membership, User

from .sso_network import NetworkAdapter

PROVIDER_ID = "sso"

logger = logging.getLogger(__name__)


@never_cache
def start(request: HttpRequest) -> HttpResponse:
    """Reached by a link: after a form, the CSP's form-action would stop the redirects to the provider."""
    if not settings.REDRAFT_OIDC_ISSUER:
        raise Http404
    provider = get_adapter().get_provider(request, PROVIDER_ID)
    try:
        return provider.redirect(request, process="login", next_url=get_next_redirect_url(request))
    except (RequestException, KeyError) as error:
        return _unreachable(request, error)


@never_cache
def callback(request: HttpRequest, provider_id: str) -> HttpResponse:
    try:
        return views.callback(request, provider_id)
    except (RequestException, KeyError) as error:
        return _unreachable(request, error)


class SsoAdapter(DefaultSocialAccountAdapter):
    def get_requests_session(self) -> Session:
        session: Session = super().get_requests_session()
        for scheme in ("https://", "http://"):
            session.mount(scheme, NetworkAdapter(outbound()))
        return session

    def pre_social_login(self, request: HttpRequest, sociallogin: SocialLogin) -> None:
        claims = sociallogin.account.get_provider_account().get_user_data()
        email = str(claims.get("email") or "")
        name = str(claims.get("name") or "")[:100]
        if not (email and limits.is_storable(email) and claims.get("email_verified") in (True, "true")):
            _refuse(request, f"{settings.REDRAFT_OIDC_NAME} did not confirm your email address. Verify it there first.")
        # Only ASCII is lower-cased: the Kelvin sign would become “k”, and so could match somebody else's address.
        email = email.lower() if email.isascii() else email
        with transaction.atomic():
            password_removed = _prove_address(email)
            invitations.accept_all(email, name=name if limits.is_storable(name) else "")
        member = Membership.objects.active().filter(user__email=email).first()
        if member is None:
            _refuse(request, f"{email} is not in any team here. Ask an admin to invite this address.")
        if password_removed:
            messages.info(request, f"From now on you sign in with {settings.REDRAFT_OIDC_NAME}, not a password.")
        sociallogin.user = member.user

    def on_authentication_error(
        self, request: HttpRequest, provider: Any, error: Any = None, exception: Any = None, extra_context: Any = None
    ) -> None:
        if error == AuthError.CANCELLED:
            _refuse(request, "The sign-in was cancelled.")
        logger.warning("Single sign-on failed: %r", exception or request.GET.get("error", "unknown or expired state"))
        _refuse(request, "The sign-in expired or was refused. Try again; if it goes on, the server's log says why.")


def _prove_address(email: str) -> bool:
    """Mark an unverified address as verified, and remove its account's password. Returns whether it did.

    Anyone who saw the invitation link could have chosen that password, so it must stop working once the address's
    owner has signed in.
    """
    if not EmailAddress.objects.filter(user__email=email, verified=False).update(verified=True):
        return False
    user = User.objects.get(email=email)
    user.set_unusable_password()
    user.save(update_fields=["password"])
    users.note_account_change(EventType.ACCOUNT_SSO_LINKED, user)
    return True


def _refuse(request: HttpRequest, reason: str) -> NoReturn:
    raise ImmediateHttpResponse(render(request, "people/sso_failed.html", {"reason": reason}, status=403))


def _unreachable(request: HttpRequest, error: Exception) -> HttpResponse:
    logger.error("Single sign-on: no usable answer from REDRAFT_OIDC_ISSUER: %r", error)
    reason = f"{settings.REDRAFT_OIDC_NAME} gave no usable answer. Try again soon; the server's log has the cause."
    return render(request, "people/sso_failed.html", {"reason": reason}, status=502)
