import hashlib

import pytest

from reviews.models import Item
from tests.support.model_server import too_long
from tests.support.world import DRAFT, ApiClient

TICKET = {"pipeline": "support", "inputs": {"ticket": "Where is my lamp?"}}


def refusal(response):
    return response.status_code, response.json()["error"]["field"]


def test_an_item_goes_from_submission_to_a_signed_webhook(world, receiver):
    world.hook(receiver)
    api = world.api(world.reviewer)
    response = api.post("/items", {**TICKET, "external_id": 4812, "metadata": {"desk": "eu"}})
    assert (response.status_code, response.json()["state"]) == (202, "drafting")
    world.work()
    item = api.get(f"/items/{response.json()['id']}").json()
    assert (item["state"], item["reason"], item["revision"], item["text"]) == ("in_review", "passed", 1, DRAFT)
    assert [c["outcome"] for c in item["revisions"][0]["critiques"]] == ["pass", "pass"]
    assert item["usage"] == {"calls": 2, "input_tokens": 200, "output_tokens": 40, "cost": None}

    edit = "  Voilà,\r\n灯 ships today. \n"
    response = api.post(f"/items/{item['id']}/decisions", {"revision": 1, "action": "approve", "text": edit})
    assert (response.status_code, response.json()["state"]) == (201, "approved")
    world.work()
    assert [payload["data"] for payload in receiver.payloads] == [
        {
            "id": item["id"],
            "pipeline": "support",
            "external_id": "4812",
            "metadata": {"desk": "eu"},
            "revision": 2,
            "text": edit,
            "fields": None,
            "stages": [],
            "thread": None,
            "sha256": hashlib.sha256(edit.encode()).hexdigest(),
            "edited": True,
            "automatic": False,
            "reviewers": ["reviewer@example.com"],
        }
    ]


def test_a_repeated_external_id_returns_the_same_item_or_conflicts(world):
    api, body = world.api(world.submitter), {**TICKET, "external_id": "T-1"}
    first, again = api.post("/items", body), api.post("/items", body)
    assert (again.status_code, again.json()["id"]) == (200, first.json()["id"])
    assert refusal(api.post("/items", {**body, "inputs": {"ticket": "Other"}})) == (409, "external_id")
    assert Item.objects.count() == 1


@pytest.mark.parametrize(
    ("change", "field"),
    [
        ({"inputs": {}}, "inputs.ticket"),
        ({"inputs": {"ticket": " "}}, "inputs.ticket"),
        ({"inputs": {"ticket": "a\0b"}}, "inputs.ticket"),
        ({"inputs": {"ticket": "\ud800"}}, "inputs.ticket"),
        ({"inputs": {"ticket": "x", "\ud800": 1}}, "inputs"),
        ({"inputs": {"ticket": "x" * 1_000_001}}, "inputs"),
        ({"inputs": "text"}, "inputs"),
        ({"metadata": {"n": float("nan")}}, "metadata.n"),
        ({"pipeline": "nope"}, "pipeline"),
        ({"priority": 10**12}, "priority"),
        ({"external_id": "x" * 256}, "external_id"),
        ({"draft": ""}, "draft"),
        ({"drafts": "x"}, "drafts"),
    ],
    ids=lambda value: ascii(value)[:30],
)
def test_a_bad_submission_names_the_field_and_stores_nothing(world, change, field):
    assert refusal(world.api(world.submitter).post("/items", TICKET | change)) == (422, field)
    assert not Item.objects.exists()


@pytest.mark.parametrize("body", [b"{", b"[" * 100_000, b"\xff\xfe\xfd", b"[]", b""], ids=lambda b: ascii(b[:4]))
def test_an_unreadable_body_gets_the_usual_error_shape(world, body):
    response = world.api(world.submitter).post("/items", body)
    assert response.status_code in (400, 422)
    assert response.json()["error"]["message"]


def test_decisions_are_refused_with_the_documented_statuses(world):
    path, api = f"/items/{world.drafted().public_id}/decisions", world.api(world.reviewer)
    approve = {"revision": 1, "action": "approve"}
    assert refusal(api.post(path, {"revision": 1, "action": "reject"})) == (422, "comment")
    assert refusal(api.post(path, {"revision": 2, "action": "approve"})) == (409, "revision")
    assert world.api(world.submitter).post(path, approve).status_code == 403
    assert world.api(world.outsider).post(path, approve).status_code == 404
    assert api.post(path, approve).status_code == 201
    assert api.post(path, approve).status_code == 409


def test_a_key_is_needed_and_ends_with_its_member(world):
    assert ApiClient().get("/items").status_code == 401
    api = world.api(world.viewer)
    assert api.get("/items").status_code == 200
    assert api.post("/items", TICKET).status_code == 403
    world.team.memberships.update(is_active=False)
    assert api.get("/items").status_code == 401


def test_the_list_pages_through_every_match_once(world, django_assert_max_num_queries):
    ids = [world.drafted(external_id=f"T-{number}").public_id for number in range(5)]
    world.submit()
    api, seen, cursor = world.api(world.viewer), [], ""
    api.get("/items")  # A key's first request also takes a share of its rate limit.
    while cursor is not None:
        with django_assert_max_num_queries(4):
            page = api.get("/items", {"state": "in_review", "pipeline": "support", "limit": 2, "cursor": cursor}).json()
        seen, cursor = seen + [item["id"] for item in page["results"]], page["next"]
    assert seen == ids[::-1]
    assert [item["id"] for item in api.get("/items", {"external_id": "T-3"}).json()["results"]] == [ids[3]]
    assert world.api(world.outsider).get("/items").json() == {"results": [], "next": None}


@pytest.mark.parametrize("query", [{"limit": 201}, {"state": "done"}, {"cursor": "x"}, {"external_id": "\0"}])
def test_a_bad_filter_names_itself(world, query):
    assert refusal(world.api(world.viewer).get("/items", query)) == (422, *query)


def test_a_failed_item_can_be_retried_and_an_open_one_cancelled(world):
    world.models.script("writer", too_long())
    path, api = f"/items/{world.drafted().public_id}", world.api(world.submitter)
    assert api.get(path).json()["state"] == "failed"
    assert api.post(f"{path}/retry").json()["state"] == "drafting"
    assert api.post(f"{path}/retry").status_code == 409
    assert api.post(f"{path}/cancel").json()["state"] == "cancelled"


def test_health_needs_no_key(db, client):
    assert client.get("/healthz").json() == {"status": "ok"}


def test_a_program_can_have_an_edit_that_fails_a_check_refused(world):
    path, api = f"/items/{world.drafted().public_id}/decisions", world.api(world.reviewer)
    decision = {"revision": 1, "action": "approve", "text": "I guarantee it."}
    refused = api.post(path, decision | {"overrule_checks": False})
    assert (refused.status_code, "fails_checks" in refused.text, "guarantee" in refused.text) == (422, True, True)
    assert api.post(path, decision).json()["state"] == "approved"


def test_the_last_approval_is_refused_to_one_who_knew_of_fewer(world):
    world.pipeline(approvals=2)
    item = world.decide(world.drafted(), by=world.colleague)
    path, api = f"/items/{item.public_id}/decisions", world.api(world.reviewer)
    assert api.post(path, {"revision": 1, "action": "approve", "approvals": 0}).status_code == 409
    assert api.post(path, {"revision": 1, "action": "approve", "approvals": 1}).json()["state"] == "approved"
