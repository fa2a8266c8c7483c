import pytest
from django.urls import reverse

from reviews.features.people import first_admin
from reviews.models import Membership, User
from tests.support.world import PASSWORD

FIELDS = {"name": "Ada", "email": "Ada@Example.com", "password": PASSWORD}


@pytest.fixture
def link(db):
    return reverse("setup", args=[first_admin.setup_token()])


def test_the_link_creates_an_admin_and_signs_them_in(client, link):
    assert client.get(link).status_code == 200
    assert client.post(link, FIELDS).status_code == 302
    member = Membership.objects.get()
    assert (member.role, member.user.email, member.user.name) == ("admin", "ada@example.com", "Ada")
    assert client.session["_auth_user_id"] == str(member.user_id)


def test_the_link_works_once(client, link):
    client.post(link, FIELDS)
    assert client.post(link, FIELDS | {"email": "second@example.com"}).status_code == 410
    assert User.objects.count() == 1


@pytest.mark.parametrize("token", ["wrong", "é" * 32])
def test_another_token_opens_nothing(client, db, token):
    assert client.post(reverse("setup", args=[token]), FIELDS).status_code == 404
    assert not User.objects.exists()


@pytest.mark.parametrize("change", [{"password": "password"}, {"email": "ada"}, {"name": "A\0"}])
def test_a_mistake_is_shown_at_its_field_and_keeps_the_link(client, link, change):
    response = client.post(link, FIELDS | change)
    assert response.status_code == 422
    assert list(response.context["form"].errors) == list(change)
    assert client.post(link, FIELDS).status_code == 302
