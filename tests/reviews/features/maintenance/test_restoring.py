"""What receivers and readers of the feed see when the database goes back to an earlier state."""

from contextlib import contextmanager

import pytest
from django.db import transaction

from reviews.models import Item
from tests.support.receiver import Receiver


@contextmanager
def lost_in_a_restore():
    with transaction.atomic():
        yield
        transaction.set_rollback(True)


def approve(world, item, **options):
    world.work(world.decide(Item.objects.get(pk=item.pk), **options))


@pytest.mark.parametrize(("options", "same"), [({}, True), ({"text": "Other words."}, False)])
def test_an_approval_of_the_same_text_keeps_its_ids(world, receiver, options, same):
    world.hook(receiver)
    item, api = world.drafted(), world.api(world.reviewer)
    with lost_in_a_restore():
        approve(world, item)
        (first,) = api.get("/events?type=item.approved").json()["results"]
    approve(world, item, by=world.colleague, **options)
    (second,) = api.get("/events?type=item.approved").json()["results"]
    before, after = receiver.requests
    assert (before.id == after.id, first["id"] == second["id"]) == (same, same)


def test_the_same_text_has_another_id_for_each_item_and_endpoint(world, receiver):
    with Receiver() as other:
        world.hook(receiver), world.hook(other)
        approve(world, world.drafted()), approve(world, world.drafted())
    assert len({request.id for request in receiver.requests + other.requests}) == 4


@pytest.mark.parametrize("new_items", [0, 3, 9])
def test_a_cursor_that_is_newer_than_the_backup_is_refused_with_the_way_on(world, new_items):
    api = world.api(world.viewer)
    world.submit()
    older = api.get("/events").json()["next"]
    with lost_in_a_restore():
        world.submit(), world.submit(), world.submit()
        newer = api.get("/events").json()["next"]
    for _ in range(new_items):
        world.submit()
    assert len(api.get("/events", {"cursor": older}).json()["results"]) == new_items
    for cursor in (newer, newer.partition("-")[0]):
        error = api.get("/events", {"cursor": cursor}).json()["error"]
        assert (error["field"], "again with no cursor" in error["message"]) == ("cursor", True)


def test_another_teams_cursor_is_refused(world):
    world.submit()
    theirs = world.api(world.outsider).get("/events").json()["next"]
    assert world.api(world.viewer).get("/events?cursor=now").status_code == 200
    assert world.api(world.viewer).get("/events", {"cursor": theirs}).status_code == 422
