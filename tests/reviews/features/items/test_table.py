import re

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from reviews.features.items.table import LONGEST_DRAFT
from tests.support.fields import WRITTEN, use_fields, write_next


@pytest.fixture
def client(world):
    use_fields(world, max_rewrites=0)
    return world.browser(world.reviewer)


def table(client):
    return client.get("/items/", {"view": "table"}).text


def choices(page):
    return re.findall(r'name="selected" value="([^"]+)"', page)


def test_a_row_shows_its_fields_as_text_and_what_fails(world, client):
    write_next(world, WRITTEN | {"subject": "<b>A guarantee"})
    world.drafted()
    page = table(client)
    assert all(words in page for words in ("&lt;b&gt;A", "Wait for the van", "House rules, Subject:"))


def test_an_approval_is_of_the_draft_that_the_table_showed(world, client):
    item = world.drafted()
    seen = choices(table(client))
    write_next(world, WRITTEN | {"refund": 4900})
    world.work(world.decide(item, "reject", "More.", by=world.colleague))
    client.post("/items/bulk/", {"action": "approve", "selected": seen})
    assert world.work(item, hurry=True).state == "in_review"


def test_a_draft_too_long_to_show_cannot_be_selected(world, client):
    write_next(world, WRITTEN | {"reply": "x" * LONGEST_DRAFT})
    world.drafted()
    assert (choices(page := table(client)), "Too long to show here" in page) == ([], True)


def test_the_number_of_queries_does_not_grow_with_the_rows(world, client):
    counts = []
    for _ in range(3):
        world.drafted(), world.drafted()
        with CaptureQueriesContext(connection) as queries:
            table(client)
        counts.append(len(queries))
    assert counts[1] == counts[2]
