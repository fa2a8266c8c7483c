"""The counts include the session, the user, their memberships, and savepoints."""

from collections import Counter

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from reviews.models import Critique
from tests.support import showcase

HTMX = {"hx-request": "true"}


@pytest.fixture
def client(world):
    return world.browser(world.reviewer)


def reads_of(client, path):
    """The SELECT statements of a page, once the process has cached the pipeline's settings."""
    client.get(path)
    with CaptureQueriesContext(connection) as queries:
        assert client.get(path).status_code == 200
    return [query["sql"] for query in queries if query["sql"].startswith("SELECT")]


def repeated(statements):
    return [statement for statement, count in Counter(statements).items() if count > 1]


def test_the_review_page_takes_a_fixed_number_of_queries(world, client, django_assert_num_queries):
    first, _second = world.drafted(), world.drafted()
    client.get("/review/")
    with django_assert_num_queries(18):
        response = client.get("/review/")
    assert first.public_id in response.text


def test_a_decision_and_the_next_item_take_a_fixed_number_of_queries(world, client, django_assert_num_queries):
    first, second = world.drafted(), world.drafted()
    client.get("/review/")
    form = {"do": "approve", "revision": 1, "queue": 1}
    with django_assert_num_queries(28):
        response = client.post(f"/items/{first.public_id}/act/", form, headers=HTMX)
    assert second.public_id in response.text


def test_an_empty_queue_is_counted_once(world, client):
    reads = reads_of(client, "/review/")
    queue_counts = [sql for sql in reads if "COUNT(" in sql and '"assignee_id" IS NULL' in sql]
    assert len(queue_counts) == 1


def test_a_redraft_with_comments_repeats_no_query(world, client):
    showcase.set_up(world)
    item = showcase.redrafted(world)
    assert repeated(reads_of(client, f"/review/{item.public_id}/")) == []


def test_a_draft_with_an_approval_and_a_check_to_run_again_repeats_no_query(world, client):
    world.pipeline(approvals=2)
    item = world.decide(world.drafted(), by=world.colleague)
    Critique.objects.update(outcome="error", error="The model did not answer.")
    assert repeated(reads_of(client, f"/review/{item.public_id}/")) == []
