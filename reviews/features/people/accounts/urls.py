"""Only these of allauth's pages are served: there is no sign-up, and no way to add or change an email address."""

from allauth.account import views as allauth
from allauth.mfa.base import views as two_step
from django.urls import include, path, re_path
from django.views.generic import RedirectView

from . import joining, setup, sso, views

_to_account = RedirectView.as_view(pattern_name="account")

_accounts = [
    path("", views.account, name="account"),
    path("login/", views.SignIn.as_view(), name="account_login"),
    path("logout/", allauth.logout, name="account_logout"),
    path("inactive/", allauth.account_inactive, name="account_inactive"),
    path("reauthenticate/", allauth.reauthenticate, name="account_reauthenticate"),
    path("password/change/", views.ChangePassword.as_view(), name="account_change_password"),
    path("password/set/", _to_account, name="account_set_password"),
    path("password/reset/", views.ResetPassword.as_view(), name="account_reset_password"),
    path("password/reset/done/", allauth.password_reset_done, name="account_reset_password_done"),
    path("password/reset/key/done/", allauth.password_reset_from_key_done, name="account_reset_password_from_key_done"),
    re_path(
        r"^password/reset/key/(?P<uidb36>[0-9A-Za-z]+)-(?P<key>.+)/$",
        views.ChooseNewPassword.as_view(),
        name="account_reset_password_from_key",
    ),
    path("2fa/", _to_account, name="mfa_index"),
    path("2fa/authenticate/", two_step.authenticate, name="mfa_authenticate"),
    path("2fa/reauthenticate/", two_step.reauthenticate, name="mfa_reauthenticate"),
    path("2fa/totp/", include("allauth.mfa.totp.urls")),
    path("2fa/recovery-codes/", include("allauth.mfa.recovery_codes.urls")),
    path("sso/", sso.start, name="sso"),
    re_path(rf"^(?P<provider_id>{sso.PROVIDER_ID})/callback/$", sso.callback, name="openid_connect_callback"),
]

urlpatterns = [
    path("accounts/", include(_accounts)),
    path("settings/", include("reviews.features.people.team.urls")),
    path("setup/<str:token>/", setup.setup, name="setup"),
    path("join/<str:token>/", joining.join, name="join"),
]
