from datetime import timedelta
from urllib.parse import urlsplit

import pytest
import time_machine
from django.contrib.sessions.models import Session
from django.test import Client
from django.utils import timezone

from reviews.features.people import memberships
from reviews.models import Invitation, Membership, Role, User
from tests.support.together import together
from tests.support.world import PASSWORD

ACCOUNT = {"name": "Nia", "password": PASSWORD}


def invite(world, email="new@example.com", role="reviewer", by=None):
    page = world.browser(by or world.admin).post("/settings/people/", {"email": email, "role": role})
    return urlsplit(page.context["invited"]["link"]).path


def test_a_link_makes_one_account_with_the_invited_address_and_role(world, client, mailoutbox):
    link = invite(world, "New@Example.com", "submitter")
    assert "new@example.com" in client.get(link).text
    assert client.post(link, ACCOUNT | {"password": "password"}).status_code == 422
    client.post(link, ACCOUNT | {"email": "other@example.com", "role": "admin"})
    member = client.get("/accounts/").wsgi_request.member
    assert (member.user.email, member.role, member.team) == ("new@example.com", "submitter", world.team)
    assert Client().post(link, ACCOUNT).status_code == 404
    assert not mailoutbox


def test_the_link_is_stored_nowhere(world):
    token = invite(world).split("/")[2]
    stored = [
        *Invitation.objects.values(),
        *world.team.events.values(),
        *(s.get_decoded() for s in Session.objects.all()),
    ]
    assert token not in str(stored) + world.browser(world.admin).get("/settings/people/").text


def test_the_link_is_emailed_when_there_is_a_mail_server(world, settings, mailoutbox):
    settings.EMAIL_URL = "smtp://mail.example"
    memberships.rename_team(world.admin, "Q&A\nBcc: x@example.com")
    link = invite(world)
    (mail,) = mailoutbox
    assert (mail.recipients(), mail.subject) == (["new@example.com"], "[Redraft] Join Q&A Bcc: x@example.com")
    assert link in mail.body


def test_a_replaced_withdrawn_or_expired_link_is_dead(world, client):
    replaced, withdrawn = invite(world), invite(world)
    assert (client.get(replaced).status_code, client.get(withdrawn).status_code) == (404, 200)
    public_id = Invitation.objects.usable().get().public_id
    world.browser(world.admin).post(f"/settings/people/invitations/{public_id}/withdraw/")
    assert client.post(withdrawn, ACCOUNT).status_code == 404
    expired = invite(world)
    with time_machine.travel(timezone.now() + timedelta(days=7, seconds=1)):
        assert client.post(expired, ACCOUNT).status_code == 404
        assert "Expired" in world.browser(world.admin).get("/settings/people/").text


def test_links_die_when_their_inviter_stops_being_an_admin(world, client):
    second = world.member("second", Role.ADMIN)
    link = invite(world, role="admin", by=second)
    memberships.set_role(world.admin, second, Role.REVIEWER)
    assert client.post(link, ACCOUNT).status_code == 404


def test_a_link_dies_when_the_operator_adds_the_person(world, client):
    link = invite(world)
    world.member("new", Role.VIEWER)
    assert client.get(link).status_code == 404


def test_a_link_gives_no_hold_on_an_existing_account(world, client):
    link = invite(world, world.reviewer.user.email, by=world.outsider)
    takeover = {"name": "Changed", "password": "a password of my own"}
    assert "Sign in to accept" in client.post(link, takeover).text
    assert "Sign out to accept" in world.browser(world.outsider).post(link, takeover).text
    user = User.objects.get(email="reviewer@example.com")
    assert (user.name, user.check_password(PASSWORD), user.memberships.count()) == ("", True, 1)
    assert "_auth_user_id" not in client.session


def test_a_person_with_an_account_accepts_while_signed_in_and_lands_in_the_new_team(world):
    link, client = invite(world, world.reviewer.user.email, "viewer", by=world.outsider), world.browser(world.reviewer)
    client.get(link)
    assert world.reviewer.user.memberships.count() == 1
    client.post(link)
    member = client.get("/accounts/").wsgi_request.member
    assert (member.team.slug, member.role) == ("other", "viewer")


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({"email": "nonsense"}, "valid email"),
        ({"role": "owner"}, "valid choice"),
        ({"email": "ADMIN@example.com"}, "already in this team"),
    ],
)
def test_a_bad_invitation_is_explained_and_not_made(world, fields, words):
    page = world.browser(world.admin).post("/settings/people/", {"email": "a@example.com", "role": "viewer"} | fields)
    assert (page.status_code, Invitation.objects.count()) == (422, 0)
    assert words in page.text


@pytest.mark.django_db(transaction=True)
def test_a_link_used_twice_at_once_makes_one_member(world):
    link = invite(world)
    answers = together(*[lambda: Client().post(link, ACCOUNT).status_code] * 2)
    assert answers.count(302) == 1
    assert Membership.objects.filter(user__email="new@example.com").count() == 1
