import json
import re

import pytest

from reviews.api.examples import ANSWERS, BODIES
from tests.support.routing import Logs


def unexplained(node, place=""):
    """The fields and parameters without a description, also in schemas that are written inline."""
    if isinstance(node, list):
        node = dict(enumerate(node))
    if isinstance(node, dict):
        named = [*node.get("properties", {}).items(), *((each["name"], each) for each in node.get("parameters", ()))]
        yield from (f"{place}/{name}" for name, each in named if not each.get("description", "").strip())
        for key, child in node.items():
            if key not in ("example", "examples", "default") or place.endswith(("/properties", "/responses")):
                yield from unexplained(child, f"{place}/{key}")


def test_every_field_and_parameter_is_explained(client):
    assert list(unexplained(client.get("/api/v1/openapi.json").json())) == []


@pytest.mark.parametrize(
    ("path", "told"),
    [
        (("components", "schemas", "ItemIn", "properties", "draft"), "/components/schemas/ItemIn/draft"),
        (("paths", "/api/v1/items/{id}", "get", "parameters", 0), "/paths//api/v1/items/{id}/get/id"),
        (("paths", "/api/v1/events", "get", "parameters", 0), "/paths//api/v1/events/get/cursor"),
        (("paths", "/api/v1/items", "post", "parameters", 0), "/paths//api/v1/items/post/Idempotency-Key"),
    ],
)
def test_a_missing_description_is_named(client, path, told):
    document = place = client.get("/api/v1/openapi.json").json()
    for key in path:
        place = place[key]
    del place["description"]
    assert list(unexplained(document)) == [told]


def steady(body):
    """Without the ids, times and cursors, which differ in every run."""
    varying = r'"(id|next|timestamp|\w+_at)": "[^"]+"'
    return json.loads(re.sub(varying, r'"\1": "varies"', json.dumps(body)))


def test_each_example_answer_is_what_its_route_answers(world, models, client):
    world.pipeline(critics=["house-rules"])
    models.script("writer", ANSWERS["get_item"].body["text"])
    api = world.api(world.admin)
    real = {"submit_item": api.post("/items", BODIES["ItemIn"])}
    item = f"/items/{real['submit_item'].json()['id']}"
    world.work()
    real["get_item"] = api.get(item)
    real["list_events"] = api.get("/events?type=item.ready")
    real["decide"] = api.post(f"{item}/decisions", BODIES["DecisionIn"])
    world.pipeline(critics=["house-rules"], task="Answer kindly: {{ ticket }}")
    real["redo_item"] = api.post(f"{item}/redo")

    shown = {
        operation["operationId"]: (int(status), steady(content["example"]))
        for operations in client.get("/api/v1/openapi.json").json()["paths"].values()
        for operation in operations.values()
        for status, answer in operation["responses"].items()
        for content in answer.get("content", {}).values()
        if "example" in content
    }
    assert shown == {name: (answer.status_code, steady(answer.json())) for name, answer in real.items()}
    assert client.get("/api/v1/docs").text.count(">Example answer<") == len(real)


def test_each_example_is_shown_and_works(world, client):
    assert client.get("/api/v1/docs").text.count(">Example<") == len(BODIES)
    Logs(world)
    world.pipeline(writer="none", inputs=[{"name": "ticket"}])
    api, item = world.api(world.admin), world.drafted(draft="Soon.")
    world.pipeline()
    paths = {
        "ItemIn": "/items",
        "BatchIn": "/items/batch",
        "DecisionIn": f"/items/{item.public_id}/decisions",
        "RevisionIn": f"/items/{item.public_id}/revisions",
        "RouterEventsIn": "/routers/logs/events",
    }
    assert [api.post(paths[name], body).status_code for name, body in BODIES.items()] == [202, 202, 201, 201, 202]
