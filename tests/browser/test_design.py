import pytest
from django.http import HttpResponse
from django.template import engines
from django.urls import include, path
from playwright.sync_api import expect

from reviews.models import Role
from reviews.web.access import requires
from tests.browser.checks import assert_accessible

PAGE = """{% extends "base.html" %}{% block title %}Parts{% endblock %}{% block content %}<h1>{{ request.method }}</h1>
<form method="post">{% csrf_token %}<button class="button danger" data-confirm="Really?">Delete</button></form>
<button class="button primary" hx-get="/nowhere">Load</button>
<span class="tag pass">a</span><span class="tag fail">b</span><span class="tag warn">c</span><span class="tag">d</span>
{% include "components/copyable.html" with text="a <key>" %}{% endblock %}"""


@requires(Role.VIEWER)
def parts(request):
    return HttpResponse(engines["django"].from_string(PAGE).render({}, request))


urlpatterns = [path("parts/", parts), path("", include("reflection_site.urls"))]
pytestmark = pytest.mark.urls(__name__)


def test_shared_parts_copy_confirm_and_report_failures(world, visit):
    page = visit(world.viewer, "/parts/", permissions=["clipboard-read", "clipboard-write"])
    assert_accessible(page)
    page.get_by_role("button", name="Copy").click()
    expect(page.get_by_role("button", name="Copied")).to_be_visible()
    assert page.evaluate("navigator.clipboard.readText()") == "a <key>"

    page.allowed.append("404")
    page.get_by_role("button", name="Load").click()
    expect(page.get_by_role("alert")).to_contain_text("no longer here")

    page.get_by_role("button", name="Delete").click()
    page.get_by_role("button", name="Go back").click()
    expect(page.locator("h1")).to_have_text("GET")
    page.get_by_role("button", name="Delete").click()
    page.get_by_role("dialog").get_by_role("button", name="Delete").click()
    expect(page.locator("h1")).to_have_text("POST")


def test_a_chosen_theme_outlasts_a_reload(world, visit):
    page = visit(world.viewer, "/parts/")
    page.get_by_label("Your account").click()
    page.get_by_role("button", name="Dark").click()
    page.reload()
    expect(page.locator("body")).to_have_css("background-color", "rgb(18, 19, 22)")
