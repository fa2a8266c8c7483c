import re
import socket
import time
from io import StringIO

import pytest
from allauth.mfa.models import Authenticator
from allauth.mfa.totp.internal.auth import format_hotp_value, hotp_value
from django.core.cache import cache
from django.core.management import CommandError, call_command
from django.test import Client

from reviews.models import Event, User
from tests.support.world import PASSWORD

NEW = "another long password"


@pytest.fixture(autouse=True)
def _no_earlier_attempts(world):
    """Attempts are counted in the cache's table, which is not emptied with the others."""
    cache.clear()


def sign_in(client, email="reviewer@example.com", password=PASSWORD, **more):
    return client.post("/accounts/login/", {"login": email, "password": password, **more})


def signed_in(client):
    return client.get("/accounts/").status_code == 200


def audited(type):
    return list(Event.objects.filter(type=type).values_list("data__email", flat=True))


def code_for(secret):
    return format_hotp_value(hotp_value(secret, int(time.time()) // 30))


def turn_on_two_step(client):
    assert "/reauthenticate/" in client.get("/accounts/2fa/totp/activate/").url
    client.post("/accounts/reauthenticate/", {"password": PASSWORD})
    secret = client.get("/accounts/2fa/totp/activate/").context["form"].secret
    page = client.post("/accounts/2fa/totp/activate/", {"code": code_for(secret)}, follow=True)
    return secret, page.context["unused_codes"]


def test_a_person_signs_in_with_their_address_in_any_case_and_signs_out(world, client):
    world.member("reviewer")
    assert sign_in(client, "Reviewer@Example.com", next="/settings/keys/").url == "/settings/keys/"
    client.get("/accounts/logout/")
    assert signed_in(client)
    client.post("/accounts/logout/")
    assert not signed_in(client)


def test_signing_in_never_leads_to_another_site(world, client):
    world.member("reviewer")
    assert sign_in(client, next="https://elsewhere.example/").url == "/"


def test_a_wrong_password_and_an_unknown_address_read_alike_and_attempts_are_limited(world, client):
    world.member("reviewer")
    assert "address or the password is wrong" in sign_in(client, "nobody@example.com").text
    for _ in range(5):
        assert "address or the password is wrong" in sign_in(client, password="wrong").text
    assert "Too many wrong attempts" in sign_in(client).text
    assert not signed_in(client)


def test_the_sign_in_page_points_to_the_setup_link_only_until_there_is_an_admin(world, client):
    assert "no admin yet" in client.get("/accounts/login/").text
    assert world.admin
    assert "no admin yet" not in client.get("/accounts/login/").text


@pytest.mark.parametrize("path", ["signup/", "email/", "confirm-email/", "3rdparty/", "3rdparty/signup/", "sso/"])
def test_nobody_can_sign_up_or_add_an_address(world, client, path):
    for visitor in (client, world.browser(world.viewer)):
        assert visitor.post(f"/accounts/{path}", {"email": "new@example.com", "action_add": ""}).status_code == 404


def test_a_person_changes_their_name_but_not_their_address(world):
    world.browser(world.viewer).post("/accounts/", {"name": "<Zoë>", "email": "admin@example.com"})
    assert User.objects.values_list("name", "email").get() == ("<Zoë>", "viewer@example.com")


def test_changing_the_password_needs_the_old_one_and_signs_out_other_browsers(world):
    here, elsewhere = world.browser(world.reviewer), world.browser(world.reviewer)
    fields = {"password1": NEW, "password2": NEW}
    assert "not your current password" in here.post("/accounts/password/change/", fields | {"oldpassword": "x"}).text
    assert here.post("/accounts/password/change/", fields | {"oldpassword": PASSWORD}).url == "/accounts/"
    assert (signed_in(here), signed_in(elsewhere)) == (True, False)
    assert audited("account.password_changed") == ["reviewer@example.com"]


def test_without_email_the_reset_page_says_so_and_promises_nothing(world, client, mailoutbox):
    response = client.post("/accounts/password/reset/", {"email": world.reviewer.user.email})
    assert "not set up to send email" in response.text
    assert not mailoutbox


def test_a_reset_link_uses_the_public_address_and_works_once(world, client, settings, mailoutbox):
    settings.EMAIL_URL, settings.REDRAFT_URL = "smtp://mail.example", "https://redraft.example"
    for email in (world.reviewer.user.email, "nobody@example.com"):
        assert client.post("/accounts/password/reset/", {"email": email}).url == "/accounts/password/reset/done/"
    (mail,) = mailoutbox
    link = re.search(r"https://redraft\.example(/\S+)", mail.body)[1]
    saved = client.post(client.get(link).url, {"password1": NEW, "password2": NEW}, follow=True)
    assert "password is saved" in saved.text
    assert "no longer works" in Client().get(link, follow=True).text
    sign_in(client, password=NEW)
    assert signed_in(client)


def test_a_mail_server_that_is_down_is_reported(world, client, settings):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        settings.EMAIL_URL, settings.EMAIL_BACKEND = "smtp://set", "django.core.mail.backends.smtp.EmailBackend"
        settings.EMAIL_HOST, settings.EMAIL_PORT = closed.getsockname()
        assert "could not be sent" in client.post("/accounts/password/reset/", {"email": world.admin.user.email}).text
        page = world.browser(world.admin).post("/settings/people/", {"email": "new@example.com", "role": "viewer"})
    assert "could not be sent" in page.text
    assert page.context["invited"]["link"] in page.text


@pytest.mark.django_db(transaction=True)
def test_two_step_sign_in_asks_for_a_code_and_stores_no_secret_in_clear(world, client):
    secret, recovery = turn_on_two_step(world.browser(world.reviewer))
    stored = str(list(Authenticator.objects.values_list("data")))
    assert secret not in stored
    assert stored.count("gAAAAA") == 2
    assert audited("account.two_step_on") == ["reviewer@example.com"]

    assert sign_in(client).url == "/accounts/2fa/authenticate/"
    assert "code is wrong" in client.post("/accounts/2fa/authenticate/", {"code": "abcdef"}).text
    assert "_auth_user_id" not in client.session
    client.post("/accounts/2fa/authenticate/", {"code": code_for(secret)})
    assert signed_in(client)

    for works in (True, False):
        other = Client()
        sign_in(other)
        other.post("/accounts/2fa/authenticate/", {"code": recovery[0]})
        assert signed_in(other) == works


def test_two_step_sign_in_can_be_turned_off(world):
    client = world.browser(world.reviewer)
    turn_on_two_step(client)
    assert "Two-step sign-in is off" in client.post("/accounts/2fa/totp/deactivate/", follow=True).text
    assert not Authenticator.objects.exists()
    assert audited("account.two_step_off") == ["reviewer@example.com"]


def test_the_operator_lets_a_locked_out_person_back_in(world, client):
    old = world.browser(world.reviewer)
    turn_on_two_step(old)
    call_command("resetuser", "reviewer@example.com", stdout=StringIO())
    assert Authenticator.objects.exists()
    assert "Too many wrong attempts" in [sign_in(client, password="wrong") for _ in range(11)][-1].text
    call_command("resetuser", "Reviewer@example.com", "--two-step", stdout=(printed := StringIO()))
    sign_in(client, password=printed.getvalue().split()[-1])
    assert (signed_in(client), signed_in(old)) == (True, False)
    with pytest.raises(CommandError, match="has no account"):
        call_command("resetuser", "nobody@example.com")
