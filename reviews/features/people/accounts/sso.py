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
from reviews.features.people import invitations, keys, users
from reviews.models import ApiKey, Membership, User

from .sso_network import NetworkAdapter

PROVIDER_ID = "sso"
CONFIRMING_CLAIMS = ("email_verified", "xms_edov")
"""Entra ID sends only the second, "email domain owner verified", and only in the ID token."""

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
        answers = sociallogin.account.extra_data
        userinfo, id_token = answers.get("userinfo", {}), answers.get("id_token", {})
        email = _confirmed_email(userinfo, id_token)
        if not email:
            _refuse(request, f"{settings.REDRAFT_OIDC_NAME} did not confirm your email address. Verify it there first.")
        name = str(userinfo.get("name") or id_token.get("name") or "")[:100]
        with transaction.atomic():
            invitations.accept_all(email, name=name if limits.is_storable(name) else "")
            member = Membership.objects.active().filter(user__email=email).first()
            if member is None:
                _refuse(request, f"{email} is not in any team here. Ask an admin to invite this address.")
            if EmailAddress.objects.filter(user=member.user, verified=False).update(verified=True):
                _end_earlier_access(request, member.user)
        sociallogin.user = member.user

    def on_authentication_error(
        self, request: HttpRequest, provider: Any, error: Any = None, exception: Any = None, extra_context: Any = None
    ) -> None:
        if error == AuthError.CANCELLED:
            _refuse(request, "The sign-in was cancelled.")
        logger.warning("Single sign-on failed: %r", exception or request.GET.get("error", "unknown or expired state"))
        _refuse(request, "The sign-in expired or was refused. Try again; if it goes on, the server's log says why.")


def _confirmed_email(*answers: dict[str, Any]) -> str:
    """The address in the first answer that says whether it is confirmed. No answer vouches for another's address."""
    for claims in answers:
        verdicts = [claims[name] for name in CONFIRMING_CLAIMS if claims.get(name) is not None]
        if not verdicts:
            continue
        email = str(claims.get("email") or "")
        if str(verdicts[0]).lower() not in ("true", "1") or not limits.is_storable(email):
            return ""
        # Only ASCII is lower-cased: the Kelvin sign would become “k”, and so could match somebody else's address.
        return email.lower() if email.isascii() else email
    logger.warning("Single sign-on: the provider must send the claim email_verified or, for Entra ID, xms_edov.")
    return ""


def _end_earlier_access(request: HttpRequest, user: User) -> None:
    """Anyone who saw the invitation link could have chosen the password and made keys. Now the owner is known."""
    user.set_unusable_password()
    user.save(update_fields=["password"])
    users.note_account_change(EventType.ACCOUNT_SSO_LINKED, user)
    messages.info(request, f"From now on you sign in with {settings.REDRAFT_OIDC_NAME}, not a password.")
    earlier_keys = ApiKey.objects.filter(member__user=user, revoked_at=None).select_related("member")
    for key in earlier_keys:
        keys.revoke_key(key.member, key)
    if earlier_keys:
        messages.warning(request, "The API keys made before this sign-in are revoked. Make new ones in Settings.")


def _refuse(request: HttpRequest, reason: str) -> NoReturn:
    raise ImmediateHttpResponse(render(request, "people/sso_failed.html", {"reason": reason}, status=403))


def _unreachable(request: HttpRequest, error: Exception) -> HttpResponse:
    logger.error("Single sign-on: no usable answer from REDRAFT_OIDC_ISSUER: %r", error)
    reason = f"{settings.REDRAFT_OIDC_NAME} gave no usable answer. Try again soon; the server's log has the cause."
    return render(request, "people/sso_failed.html", {"reason": reason}, status=502)
