import logging

import pytest
from django.conf import settings
from django.test import Client
from django.utils.module_loading import import_string

from reviews.features.people import invitations

PRIVATE = "s3cret"


@pytest.fixture(params=["text", "json"])
def log(request, caplog):
    formatter = import_string(settings.LOGGING["formatters"][request.param]["()"])()
    return lambda: "\n".join(map(formatter.format, caplog.records))


def break_down(*arguments):
    raise ValueError(PRIVATE) from KeyError(PRIVATE)


def test_a_page_that_raises_is_logged_by_route_type_and_stack(world, log, caplog, monkeypatch):
    monkeypatch.setattr(invitations, "find", break_down)
    Client(raise_request_exception=False).get(f"/join/{PRIVATE}/")
    assert (PRIVATE in caplog.text, PRIVATE in log()) == (True, False)
    assert all(part in log() for part in ("500 GET /join/", "ValueError", "in break_down"))


def test_a_refused_form_is_logged_without_its_path(world, log, caplog):
    Client(enforce_csrf_checks=True).post(f"/join/{PRIVATE}/")
    assert (PRIVATE in caplog.text, PRIVATE in log(), "403 POST /join/" in log()) == (True, False, True)


def test_a_librarys_own_words_about_an_exception_are_left_out(log):
    logging.getLogger("waitress").error("Exception while serving /%s", PRIVATE, exc_info=ValueError(PRIVATE))
    assert (PRIVATE in log(), "ValueError" in log()) == (False, True)


def test_an_unknown_host_is_logged_with_the_setting_to_change(db, client, log):
    client.get(f"/join/{PRIVATE}/", headers={"host": "other.example.test"})
    assert (PRIVATE in log(), "REDRAFT_ALLOWED_HOSTS" in log()) == (False, True)
