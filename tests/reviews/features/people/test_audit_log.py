import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from reviews.engine import events
from reviews.features.people import invitations, keys, memberships
from reviews.models import ApiKey, Event, Role
from reviews.web.audit_words import describe
from tests.support.routing import Logs, line


def sentences(world, **filters):
    page = world.browser(world.admin).get("/settings/audit/", filters)
    return [description.sentence for _, description in page.context["changes"]]


def test_changes_of_access_and_configuration_read_as_sentences_newest_first(world):
    admin, reviewer = world.admin, world.reviewer
    world.drafted(by=admin)
    prefix = keys.add_key(reviewer)[:9]
    keys.revoke_key(admin, ApiKey.objects.get())
    memberships.set_role(admin, reviewer, Role.VIEWER)
    memberships.set_active(admin, reviewer, False)
    invitations.invite(admin, "new@example.com", Role.ADMIN)
    world.pipeline(max_rewrites=1)
    assert sentences(world)[:7] == [
        "Pipeline “support” changed",
        "Invited new@example.com as admin",
        "Deactivated reviewer@example.com",
        "Changed the role of reviewer@example.com from reviewer to viewer",
        f"Revoked the API key {prefix}… of reviewer@example.com",
        f"Made the API key {prefix}… for reviewer@example.com",
        "Added reviewer@example.com as reviewer",
    ]


@pytest.mark.parametrize(
    ("type", "data", "expected"),
    [
        (
            "spend_cap.raised_again",
            {"slug": "x", "by_hand": True},
            ("Spend cap “x” raised again", [("By hand", "yes")]),
        ),
        (
            "cleanup",
            {"counts": {"old_items": 3}, "kinds": ["a", "b"], "note": ""},
            ("Cleanup", [("Counts", "old items 3"), ("Kinds", "a, b")]),
        ),
        ("webhook.added", {"endpoint": "x", "host": "example.com"}, ("Webhook “example.com” added", [])),
        ("member.added", {}, ("Member added", [])),
        ("member.deactivated", {"email": "{role}"}, ("Deactivated {role}", [])),
    ],
)
def test_any_event_reads_well(type, data, expected):
    assert describe(Event(type=type, data=data)) == expected


def test_the_log_is_filtered_by_topic_person_and_day(world):
    invitations.invite(world.admin, "new@example.com", Role.VIEWER)
    assert sentences(world, topic="member") == ["Added admin@example.com as admin"]
    assert sentences(world, by=world.admin.user.public_id) == ["Invited new@example.com as viewer"]
    assert sentences(world, by="server", topic="invitation") == sentences(world, until="2001-01-01") == []
    assert world.browser(world.admin).get("/settings/audit/", {"since": "soon"}).status_code == 422


def test_a_long_log_is_paged_escaped_and_costs_no_more_queries(world):
    client = world.browser(world.admin)
    with CaptureQueriesContext(connection) as short:
        client.get("/settings/audit/")
    queries = len(short)
    for number in range(60):
        events.audit("thing.done", world.team, actor=world.admin.user, name=f"<b>{number}")
    with CaptureQueriesContext(connection) as long:
        page = client.get("/settings/audit/", {"topic": "thing"})
    assert len(long) == queries
    assert "&lt;b&gt;59" in page.text
    assert len(sentences(world, topic="thing", after=page.context["page"].after)) == 10


def test_nobody_can_pass_for_someone_else_by_changing_their_name(world):
    keys.add_key(world.reviewer, actor=world.reviewer.user)
    world.browser(world.reviewer).post("/accounts/", {"name": "The Admin"})
    world.reviewer.user.refresh_from_db()
    assert world.reviewer.user.name == "The Admin"
    page = world.browser(world.admin).get("/settings/audit/").text
    assert (">reviewer@example.com</td>" in page, "The Admin" in page) == (True, False)


def test_a_providers_new_address_is_logged_beside_its_old_one(world):
    world.apply(providers=[{"slug": "local", "base_url": "http://127.0.0.1:9/v2"}])
    details = dict(describe(world.team.events.get(type="provider.changed")).details)
    assert (details["Old address"], details["Address"]) == (world.models.url, "http://127.0.0.1:9/v2")


def test_a_routers_alert_is_in_the_feed_and_not_in_the_log(world):
    Logs(world).send(line(500, "/checkout"))
    assert "/checkout" in world.api(world.viewer).get("/events").text
    assert "/checkout" not in world.browser(world.admin).get("/settings/audit/").text
