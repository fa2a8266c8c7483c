"""Fields from submission to delivery."""

import csv
import hashlib
import io
import json
import re

import pytest

from reviews.models import Item
from tests.support.fields import WRITTEN, use_fields, write_next


@pytest.fixture
def item(world):
    use_fields(world)
    return world.drafted()


def decide(world, item, action="approve", **body):
    revision = Item.objects.get(pk=item.pk).shown.number
    return world.api(world.reviewer).post(
        f"/items/{item.public_id}/decisions", {"revision": revision, "action": action, **body}
    )


def test_the_fields_as_a_person_left_them_reach_every_reader(world, item, receiver, command):
    world.hook(receiver)
    approved = WRITTEN | {"refund": 20.5, "subject": 'A "lamp"\\ 灯'}
    assert decide(world, item, fields={"refund": 20.5, "subject": approved["subject"]}).json()["fields"] == approved
    world.work()
    data, api = receiver.payloads[0]["data"], world.api(world.viewer)
    assert data["fields"] == json.loads(data["text"]) == approved
    assert data["sha256"] == hashlib.sha256(data["text"].encode()).hexdigest()
    assert [each["data"] for each in api.get("/events").json()["results"] if each["type"] == "item.approved"] == [data]
    assert [each["fields"] for each in api.get(f"/items/{item.public_id}").json()["revisions"]] == [WRITTEN, approved]
    assert json.loads(command("export", "--format", "jsonl").out)["approved_fields"] == approved
    (row,) = csv.DictReader(io.StringIO(command("export", "--format", "sheet-csv").out.lstrip("\ufeff")))
    assert (row["subject"], row["steps"], row["refund"]) == (
        approved["subject"],
        "Keep the box\nWait for the van",
        "20.5",
    )
    assert json.loads(json.loads(command("export", "--format", "chat").out)["messages"][-1]["content"]) == approved


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ({"fields": {"refund": "49"}}, "Refund must be a number"),
        ({"fields": {"subject": "x" * 31}}, "the limit is 30"),
        ({"fields": {"status": "lost"}}, "must be one of: open, solved"),
        ({"fields": {"colour": "red"}}, "There is no field “colour”"),
        ({"text": "Plain words"}, "fields"),
        ({"action": "reject", "comments": [{"text": "No.", "field": "colour"}]}, "no field “colour”"),
        ({"action": "reject", "comment": "No.", "locked": list(WRITTEN)}, "field"),
    ],
)
def test_a_wrong_decision_is_refused_and_changes_nothing(world, item, body, message):
    response = decide(world, item, **body)
    assert (response.status_code, message in json.dumps(response.json(), ensure_ascii=False)) == (422, True)
    assert (world.work(item).state, item.revisions.count(), item.decisions.count()) == ("in_review", 1, 0)


def test_a_model_s_wrong_value_cannot_be_approved_until_it_is_mended(world):
    use_fields(world, max_rewrites=0)
    write_next(world, WRITTEN | {"refund": "all of it"})
    item = world.drafted()
    assert decide(world, item).status_code == 422
    assert decide(world, item, fields={"refund": 49}).json()["fields"] == WRITTEN


def test_a_comment_redrafts_its_field_and_a_whole_redraft_keeps_edits_and_locks(world, item):
    other = {"subject": "New", "reply": "New.", "steps": ["New"], "refund": 1, "status": "solved"}
    write_next(world, other)
    decide(world, item, "reject", comments=[{"text": "Plainer.", "field": "subject"}])
    assert world.work(item).shown.fields == WRITTEN | {"subject": "New"}
    decide(world, item, "reject", comment="Warmer.", fields={"refund": 5}, locked=["steps"])
    assert world.work(item).shown.fields == other | {"refund": 5, "steps": WRITTEN["steps"]}


def test_a_tool_call_is_submitted_revised_and_approved_as_fields(world):
    world.pipeline(writer="none", task="", critics=[])
    api, call = world.api(world.submitter), {"order": "1182", "amount": 490, "lines": [{"sku": 7}], "note": None}
    item = world.work(
        Item.objects.get(public_id=api.post("/items", {"pipeline": "support", "fields": call}).json()["id"])
    )
    decide(world, item, "reject", comments=[{"text": "Too much.", "field": "amount"}])
    assert api.post(f"/items/{item.public_id}/revisions", {"fields": call | {"amount": 49}}).status_code == 201
    world.work()
    assert decide(world, item).json()["fields"] == call | {"amount": 49}


def test_search_finds_the_values_and_not_the_names(world, item):
    found = lambda words: item.public_id in world.browser(world.viewer).get("/items/", {"q": words}).text  # noqa: E731
    assert (found("van"), found("status")) == (True, False)


def test_a_title_comes_from_a_nested_input(world):
    world.pipeline(title_input="ticket.messages.last.text")
    assert world.submit({"messages": [{"text": "Old"}, {"text": "Newest"}]}).title == "Newest"


def test_insights_say_which_fields_people_change(world, item, admin):
    decide(world, item, fields={"refund": 5})
    world.work()
    card = admin.get("/insights/", {"pipeline": "support"}).text.partition(">Fields<")[2].partition("</section>")[0]
    rows = {re.search(r"Subject|Reply|Steps|Refund|Status", row)[0]: "1 of 1" in row for row in card.split("<tr")[2:]}
    assert [name for name, is_changed in rows.items() if is_changed] == ["Refund"]
