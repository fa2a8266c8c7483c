import pytest
from django.test import Client
from django.urls import include, path


def broken(request):
    raise RuntimeError("a secret detail")


urlpatterns = [path("broken/", broken), path("", include("reflection_site.urls"))]


def assert_page(response, status, words):
    assert response.status_code == status
    assert words in response.text
    assert "css/base.css" in response.text


def test_an_unknown_host_is_explained_without_the_database(client):
    assert_page(client.get("/", headers={"host": "unknown.example"}), 400, "REDRAFT_URL")


def test_a_refusal_names_the_role_that_is_needed(world):
    assert_page(world.browser(world.viewer).get("/settings/people/"), 403, "needs the role admin")


def test_a_form_without_its_token_says_what_to_do(db):
    assert_page(Client(enforce_csrf_checks=True).post("/accounts/login/"), 403, "This form has expired")


def test_an_unknown_address_gets_the_apps_own_page(db, client):
    assert_page(client.get("/nowhere/"), 404, "There is nothing here")


def test_too_many_requests_get_the_apps_own_page(world, settings):
    settings.ACCOUNT_RATE_LIMITS = {"change_password": "1/m/user"}
    client = world.browser(world.viewer)
    client.post("/accounts/password/change/")
    assert_page(client.post("/accounts/password/change/"), 429, "Too many attempts")


@pytest.mark.urls(__name__)
def test_a_crash_is_shown_without_its_detail_or_the_database():
    response = Client(raise_request_exception=False).get("/broken/")
    assert_page(response, 500, "Something went wrong")
    assert "a secret detail" not in response.text
