from datetime import timedelta

from django.utils import timezone

from reviews.models import State, WebhookDelivery, Worker
from reviews.web.item_filter import ItemFilter
from tests.support.model_server import Status, refuses

STATUS = "/settings/status/"


def test_the_figures_count_the_teams_own_work_and_agree_with_the_lists_they_open(world, admin):
    world.models.script("writer", "One.", "Two.", refuses(), Status(401))
    for _ in range(4):
        world.drafted()
    for name, age in (("alive", 5), ("dead", 60)):
        Worker.objects.create(name=name, concurrency=8, seen_at=timezone.now() - timedelta(seconds=age))
    page = admin.get(STATUS)
    for figure, state, count in (("waiting", "in_review", 2), ("failed", "failed", 1), ("drafting", "working", 1)):
        assert page.context[figure] == count == ItemFilter(world.admin, {"state": state}).items().count()
        assert f'href="/items/?state={state}"' in page.content.decode()
    assert [each.provider.slug for each in page.context["pauses"]] == ["local"]
    assert [each.name for each in page.context["workers"]] == ["alive"]
    assert page.context["unpriced"] == 5
    other = world.browser(world.outsider).get(STATUS).context
    assert [other[name] for name in ("waiting", "failed", "drafting", "unpriced", "pauses")] == [0] * 4 + [[]]


def test_failed_items_are_retried_one_by_one_or_together(world, admin):
    world.models.script("writer", refuses(), refuses(), refuses(), "A draft.")
    items = [world.drafted() for _ in range(3)]
    admin.post(f"{STATUS}items/{items[1].public_id}/retry/")
    assert [world.work(item).state for item in items] == [State.FAILED, State.IN_REVIEW, State.FAILED]
    admin.post(f"{STATUS}items/retry/")
    assert {world.work(item).state for item in items} == {State.IN_REVIEW}


def test_a_paused_provider_is_retried(world, admin):
    world.models.script("writer", Status(401), "A draft.")
    item = world.drafted()
    assert admin.post("/settings/providers/local/resume/", {"status": ""}).url == STATUS
    assert world.work(item).state == State.IN_REVIEW


def test_an_undelivered_event_is_listed_and_sent_again(world, admin, receiver):
    world.hook(receiver, events=["item.ready"])
    world.drafted()
    WebhookDelivery.objects.update(state=WebhookDelivery.State.FAILED)
    (delivery,) = admin.get(STATUS).context["deliveries"]
    admin.post(f"{STATUS}deliveries/{delivery.public_id}/retry/")
    world.work()
    assert (len(receiver.payloads), admin.get(STATUS).context["undelivered"]) == (2, 0)
