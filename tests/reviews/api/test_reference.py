from reviews.api.examples import BODIES
from tests.support.routing import Logs


def test_every_field_and_query_parameter_is_explained(client):
    document = client.get("/api/v1/openapi.json").json()
    schemas = document["components"]["schemas"]
    fields = {f"{name}.{key}": each for name in schemas for key, each in schemas[name].get("properties", {}).items()}
    for path, operations in document["paths"].items():
        parameters = [each for operation in operations.values() for each in operation["parameters"]]
        fields |= {f"{path}?{each['name']}": each for each in parameters if each["in"] == "query"}
    assert len(fields) > 150
    assert [name for name, each in fields.items() if not each.get("description")] == []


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
