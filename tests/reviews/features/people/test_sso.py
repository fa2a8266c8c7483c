import json
import subprocess
import sys

import pytest
import requests
from allauth.mfa.totp.internal.auth import TOTP, generate_totp_secret
from django.test import Client

from reviews.features.people import invitations, memberships
from reviews.models import Event, Membership, Role, User
from tests.support.environment import ROOT, clean_environment
from tests.support.identity_provider import IdentityProvider
from tests.support.network import UNKNOWN
from tests.support.world import PASSWORD


@pytest.fixture
def provider(settings):
    with IdentityProvider() as server:
        server.configure(settings)
        yield server


def callback_for(client, query=""):
    return requests.get(client.get(f"/accounts/sso/{query}").url, allow_redirects=False).headers["Location"]


def sign_on(client, query=""):
    return client.get(callback_for(client, query))


def joined_by_link(world):
    invitation, _ = invitations.invite(world.admin, "new@example.com", Role.VIEWER)
    return invitations.accept_as_new(invitation, name="", password=PASSWORD)


def who(client):
    user = User.objects.filter(pk=client.session.get("_auth_user_id")).first()
    return user and user.email


def test_an_existing_person_signs_on_and_keeps_a_password_that_the_operator_set(world, provider, client):
    provider.signs_in(world.reviewer.user.email.upper())
    assert "Continue with Example ID" in client.get("/accounts/login/").text
    assert sign_on(client, "?next=/settings/keys/").url == "/settings/keys/"
    assert who(client) == "reviewer@example.com"
    assert User.objects.get().check_password(PASSWORD)


def test_an_invited_person_gets_an_account_with_the_invited_role_and_no_password(world, provider, client):
    _, token = invitations.invite(world.admin, "new@example.com", Role.SUBMITTER)
    provider.signs_in("new@example.com", name="Nia")
    sign_on(client)
    member = Membership.objects.get(user__email=who(client))
    assert (member.role, member.user.name, member.user.has_usable_password()) == ("submitter", "Nia", False)
    assert invitations.find(token) is None
    assert "you sign in with Example ID" in client.get("/accounts/").text
    assert client.get("/accounts/password/change/", follow=True).redirect_chain[-1][0] == "/accounts/"


@pytest.mark.parametrize(
    ("email", "claims", "words"),
    [
        ("stranger@example.com", {}, "not in any team"),
        ("\N{KELVIN SIGN}im@example.com", {}, "not in any team"),
        ("kim@example.com", {"email_verified": False}, "did not confirm"),
        ("kim@example.com", {"email_verified": "false"}, "did not confirm"),
        ("kim@example.com", {"email_verified": None}, "did not confirm"),
        ("invited@example.com", {"email_verified": False}, "did not confirm"),
        (None, {}, "did not confirm"),
    ],
)
def test_nobody_else_gets_in(world, provider, client, email, claims, words):
    world.member("kim")
    invitations.invite(world.admin, "invited@example.com", Role.VIEWER)
    provider.signs_in(email, **claims)
    response = sign_on(client)
    assert (response.status_code, who(client), User.objects.count()) == (403, None, 2)
    assert words in response.text


def test_a_deactivated_person_and_a_withdrawn_invitation_stay_out(world, provider, client):
    memberships.set_active(world.admin, world.reviewer, False)
    invitations.withdraw(world.admin, invitations.invite(world.admin, "new@example.com", Role.VIEWER)[0])
    for email in ("reviewer@example.com", "new@example.com"):
        provider.signs_in(email)
        assert (sign_on(client).status_code, who(client)) == (403, None)


@pytest.mark.parametrize("claims", [{"aud": "another-app"}, {"iss": "https://other.example"}, {"exp": 1}])
def test_a_token_that_is_not_for_this_server_now_is_refused(world, provider, client, claims):
    provider.signs_in(world.reviewer.user.email)
    provider.token_claims = claims
    assert (sign_on(client).status_code, who(client)) == (403, None)


def test_a_callback_works_only_in_the_browser_that_started_it(world, provider, client):
    provider.signs_in(world.reviewer.user.email)
    assert (client.get(callback_for(Client())).status_code, who(client)) == (403, None)


def test_signing_on_ends_the_hold_of_whoever_used_a_link_for_that_address(world, provider, client):
    invitation, _ = invitations.invite(world.outsider, "new@example.com", Role.VIEWER)
    earlier = world.browser(invitations.accept_as_new(invitation, name="", password=PASSWORD))
    invitations.invite(world.admin, "new@example.com", Role.ADMIN)
    provider.signs_in("new@example.com")
    sign_on(client)
    assert not User.objects.get(email=who(client)).has_usable_password()
    assert earlier.get("/accounts/").status_code == 302
    assert client.get("/accounts/").status_code == 200


def test_a_first_sign_on_revokes_the_keys_of_an_unproven_account_only(world, provider, client):
    unproven = joined_by_link(world)
    earlier, proven = world.api(unproven), world.api(world.reviewer)
    for member in (world.reviewer, unproven):
        provider.signs_in(member.user.email)
        sign_on(client)
    assert "keys made before this sign-in are revoked" in client.get("/accounts/").text
    later = world.api(unproven)
    sign_on(Client())
    assert [api.get("/items").status_code for api in (earlier, proven, later)] == [401, 200, 200]
    assert Event.objects.filter(type="key.revoked").count() == 1


def test_a_refused_sign_on_changes_nothing(world, provider, client):
    member = joined_by_link(world)
    memberships.set_active(world.admin, member, False)
    provider.signs_in(member.user.email)
    assert sign_on(client).status_code == 403
    user = User.objects.get(pk=member.user_id)
    assert (user.check_password(PASSWORD), user.emailaddress_set.get().verified) == (True, False)


@pytest.mark.parametrize(
    ("token_claims", "signed_in"),
    [
        ({"xms_edov": True}, "kim@example.com"),
        ({"xms_edov": "1"}, "kim@example.com"),
        ({"xms_edov": True, "email": "Lee@example.com"}, "lee@example.com"),
        ({"xms_edov": True, "email": None}, None),
        ({"xms_edov": True, "email_verified": False}, None),
        ({"xms_edov": False}, None),
        ({"xms_edov": "0"}, None),
        ({}, None),
    ],
)
def test_entra_id_confirms_the_address_in_its_id_token(world, provider, client, caplog, token_claims, signed_in):
    world.member("kim"), world.member("lee")
    provider.claims = {"sub": "subject-1", "name": "Kim", "email": "kim@example.com"}
    provider.token_claims = {"ver": "2.0", "tid": "tenant", "preferred_username": "kim@example.com", **token_claims}
    sign_on(client)
    assert who(client) == signed_in
    assert ("xms_edov" in caplog.text) == (not token_claims)


@pytest.mark.parametrize("trusted", [True, False])
def test_the_provider_is_called_through_the_proxy_with_the_bundle(provider, proxy, authority, settings, db, trusted):
    settings.REDRAFT_OUTBOUND_PROXY, settings.REDRAFT_CA_BUNDLE = proxy.url, authority.bundle if trusted else ""
    provider.url = f"https://{UNKNOWN}:{provider.server_port}"
    provider.configure(settings)
    assert (Client().get("/accounts/sso/").status_code, set(proxy.hosts)) == (302 if trusted else 502, {UNKNOWN})


def test_another_teams_invitation_is_not_accepted_for_a_member_unasked(world, provider, client):
    invitations.invite(world.outsider, world.reviewer.user.email, Role.VIEWER)
    provider.signs_in("reviewer@example.com")
    sign_on(client)
    assert world.reviewer.user.memberships.count() == 1


def test_two_step_sign_in_is_still_asked_for(world, provider, client):
    TOTP.activate(world.reviewer.user, generate_totp_secret())
    provider.signs_in("reviewer@example.com")
    assert (sign_on(client).url, who(client)) == ("/accounts/2fa/authenticate/", None)


def test_a_provider_that_is_down_is_reported_at_either_step(world, provider, client):
    callback = callback_for(client)
    provider.down = True
    for response in (client.get("/accounts/sso/"), client.get(callback)):
        assert response.status_code == 502
        assert "Example ID gave no usable answer" in response.text


def test_the_variables_give_the_settings_that_these_tests_use(provider, settings, tmp_path):
    expected = settings.SOCIALACCOUNT_PROVIDERS
    app = expected["openid_connect"]["APP"]
    values = {
        "ISSUER": f"{provider.url}/",
        "CLIENT_ID": app["client_id"],
        "CLIENT_SECRET": app["secret"],
        "NAME": app["name"],
    }
    environment = clean_environment() | {f"REDRAFT_OIDC_{name}": value for name, value in values.items()}
    script = "import json, reflection_site.settings as s; print(json.dumps(s.SOCIALACCOUNT_PROVIDERS))"
    printed = subprocess.check_output(
        [sys.executable, "-c", script], cwd=ROOT, env=environment | {"REDRAFT_HOME": str(tmp_path)}
    )
    assert json.loads(printed) == expected
