"""Batches, repeats, revisions from outside, and the pipelines that take them."""

from datetime import timedelta

import pytest
from django.utils import timezone

from reviews.api.idempotency import forget_old_answers
from reviews.models import Decision, Item, Step
from reviews.models.requests import StoredAnswer

TICKET = {"pipeline": "support", "inputs": {"ticket": "Where is my lamp?"}}
ONCE = {"Idempotency-Key": "7f1c"}


def fields(response):
    return response.status_code, [problem["field"] for problem in response.json()["error"]["problems"]]


def test_a_batch_answers_in_order_and_a_repeat_makes_nothing(world):
    world.pipeline("blog")
    items = [{**TICKET, "pipeline": ("support", "blog")[n % 2], "external_id": n} for n in range(1000)]
    api = world.api(world.submitter)
    first, again = (api.post("/items/batch", {"items": items}) for _ in range(2))
    assert (first.status_code, Item.objects.count(), Step.objects.count()) == (202, 1000, 1000)
    assert [(entry["external_id"], entry["created"]) for entry in first.json()["results"]] == [
        (str(number), True) for number in range(1000)
    ]
    assert again.json()["results"] == [entry | {"created": False} for entry in first.json()["results"]]
    assert Item.objects.get(public_id=first.json()["results"][1]["id"]).pipeline.slug == "blog"


@pytest.mark.parametrize(
    ("items", "refusal"),
    [
        (
            [TICKET, {**TICKET, "inputs": {}}, {**TICKET, "pipeline": "nope"}],
            (422, ["items[1].inputs.ticket", "items[2].pipeline"]),
        ),
        ([TICKET, {**TICKET, "priority": "high"}], (422, ["items[1].priority"])),
        ([{**TICKET, "external_id": 1}, {**TICKET, "external_id": 1, "draft": "x"}], (409, ["items[1].external_id"])),
        ([TICKET] * 1001, (422, ["items"])),
        ([], (422, ["items"])),
    ],
)
def test_a_batch_with_a_bad_item_names_it_and_stores_none(world, items, refusal):
    assert fields(world.api(world.submitter).post("/items/batch", {"items": items})) == refusal
    assert not Item.objects.exists()


def test_a_repeated_idempotency_key_returns_the_first_answer(world):
    first = world.api(world.submitter).post("/items", TICKET, headers=ONCE)
    world.work()
    again = world.api(world.submitter).post("/items", dict(reversed(TICKET.items())), headers=ONCE)
    assert (again.status_code, again.json(), again["Idempotent-Replayed"]) == (202, first.json(), "true")
    assert Item.objects.count() == 1


def test_an_idempotency_key_belongs_to_one_request_of_one_person(world):
    api = world.api(world.submitter)
    api.post("/items", TICKET, headers=ONCE)
    assert fields(api.post("/items", {**TICKET, "priority": 1}, headers=ONCE)) == (422, ["Idempotency-Key"])
    assert fields(api.post("/items", TICKET, headers={"Idempotency-Key": "x" * 256})) == (422, ["Idempotency-Key"])
    world.api(world.reviewer).post("/items", TICKET, headers=ONCE)
    assert Item.objects.count() == 2


def test_a_refused_request_does_not_use_up_its_idempotency_key(world):
    path, api = f"/items/{world.drafted().public_id}/decisions", world.api(world.reviewer)
    assert api.post(path, {"revision": 1, "action": "reject"}, headers=ONCE).status_code == 422
    answers = [api.post(path, {"revision": 1, "action": "approve"}, headers=ONCE) for _ in range(2)]
    assert ([answer.status_code for answer in answers], Decision.objects.count()) == ([201, 201], 1)


def test_twins_that_arrive_together_make_one_item(live, in_thread):
    clients = [live.api(live.submitter) for _ in range(8)]
    twins = [in_thread(lambda api=api: api.post("/items", TICKET, headers=ONCE)) for api in clients]
    assert {(twin.result().status_code, twin.result().json()["id"]) for twin in twins} == {
        (202, Item.objects.get().public_id)
    }


def test_stored_answers_are_forgotten_after_a_day(world):
    for key in ("old", "new"):
        world.api(world.submitter).post("/items", TICKET, headers={"Idempotency-Key": key})
    StoredAnswer.objects.filter(key="old").update(created_at=timezone.now() - timedelta(hours=25))
    forget_old_answers()
    assert StoredAnswer.objects.get().key == "new"


def test_a_rejected_draft_is_revised_from_outside_and_checked_again(world):
    world.apply(pipelines=[{"slug": "gate", "critics": ["house-rules"]}])
    item, api = world.drafted(pipeline="gate", draft="First."), world.api(world.submitter)
    path = f"/items/{item.public_id}"
    assert api.post(f"{path}/revisions", {"text": "Too early."}).status_code == 409
    world.decide(item, "reject", "Say when.")
    assert api.get(path).json()["decisions"][0]["comments"] == [{"text": "Say when.", "quote": "", "start": None}]
    assert fields(api.post(f"{path}/revisions", {"text": " "})) == (422, ["text"])
    assert world.api(world.viewer).post(f"{path}/revisions", {"text": "Mine."}).status_code == 403
    revised = api.post(f"{path}/revisions", {"text": "We guarantee Monday."})
    # Not even a free check runs in the request, which holds the write lock.
    assert (revised.status_code, revised.json()["state"]) == (201, "checking")
    assert revised.json()["revisions"][1]["critiques"] == []
    world.work()
    assert (api.get(path).json()["revision"], api.get(path).json()["reason"]) == (2, "checks_failed")


def test_a_draft_of_200_kb_comes_back_whole(world):
    world.apply(pipelines=[{"slug": "gate"}])
    api, draft = world.api(world.submitter), "灯 lamp\n" * 30_000
    id = api.post("/items", {"pipeline": "gate", "draft": draft}).json()["id"]
    world.work()
    assert api.get(f"/items/{id}").json()["text"] == draft


def test_pipelines_are_listed_with_their_inputs(world):
    world.apply(pipelines=[{"slug": "gate"}, {"slug": "old"}])
    world.team.pipelines.filter(slug="old").update(archived=True)
    api = world.api(world.viewer)
    listed = {pipeline["slug"]: pipeline for pipeline in api.get("/pipelines").json()["results"]}
    assert {slug: pipeline["needs_draft"] for slug, pipeline in listed.items()} == {"support": False, "gate": True}
    assert listed["support"]["inputs"] == [{"name": "ticket", "label": "Ticket", "help": "", "required": True}]
    assert api.get("/pipelines/support").json() == listed["support"]
    assert world.api(world.outsider).get("/pipelines/support").status_code == 404
