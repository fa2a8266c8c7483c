import json

import pytest

from tests.reviews.api.contract import REFRESH, SNAPSHOT, breaking_changes, current


def test_the_api_keeps_what_its_snapshot_promises(client):
    promised, served = json.loads(SNAPSHOT.read_text()), client.get("/api/v1/openapi.json").json()
    assert breaking_changes(promised, served) == [], "This breaks clients. Add beside the old form instead."
    assert breaking_changes(served, promised) == [], f"The API has grown. Record that with `{REFRESH}`."


def changed(path, value):
    """The present document with the entry at `path` replaced, or for None removed."""
    document = place = current()
    *parents, last = path.replace("#", "components schemas ").split()
    for key in parents:
        place = place[key]
    place.pop(last) if value is None else place.update({last: value})
    return document


@pytest.mark.parametrize(
    ("path", "value", "told"),
    [
        ("paths /api/v1/events", None, "GET /api/v1/events is gone"),
        ("paths /api/v1/items post responses 202", None, "no longer answers 202"),
        ("paths /api/v1/items get parameters", [], "request.limit is gone"),
        ("#FindingOut properties fix", None, "findings[].fix is gone"),
        ("#ItemOut properties id", {"anyOf": [{"type": "string"}, {"type": "null"}]}, "id has another type"),
        ("#ItemIn required", ["pipeline", "draft"], "draft is now required"),
        ("#ItemIn properties priority maximum", 5, "priority is stricter"),
        ("#ItemIn properties priority default", 5, "priority has another default"),
        ("#State enum", ["approved"], "state lost a value"),
    ],
)
def test_a_breaking_change_is_named(path, value, told):
    assert told in "\n".join(breaking_changes(current(), changed(path, value)))


@pytest.mark.parametrize("path", ["#ItemOut properties colour", "#ItemIn properties colour"])
def test_an_addition_breaks_nothing_but_asks_for_a_refresh(path):
    grown = changed(path, {"type": "string"})
    assert not breaking_changes(current(), grown)
    assert breaking_changes(grown, current())
