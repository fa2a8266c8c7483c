import pytest
from django.urls import reverse

from reviews.models import WebhookDelivery, WebhookEndpoint
from tests.support.receiver import SECRET

NEW = "/settings/webhooks/new/"


@pytest.fixture
def admin(world):
    return world.browser(world.admin)


@pytest.fixture
def endpoint(world, receiver):
    return world.hook(receiver)


@pytest.fixture
def act(admin, endpoint):
    return lambda action: admin.post(reverse("webhook_act", args=[endpoint.public_id]), {"action": action}, follow=True)


def test_only_the_teams_admins_see_or_change_an_endpoint(world, endpoint):
    world.decide(world.drafted())
    delivery = WebhookDelivery.objects.get().public_id
    pages = [("get", name, endpoint.public_id) for name in ("webhook", "webhook_edit")]
    pages += [("post", "webhook_act", endpoint.public_id), ("post", "webhook_edit", endpoint.public_id)]
    pages += [("get", "webhook_delivery", delivery), ("post", "webhook_replay", delivery)]
    for member, status in ((world.reviewer, 403), (world.outsider, 404)):
        client = world.browser(member)
        assert {getattr(client, verb)(reverse(name, args=[id])).status_code for verb, name, id in pages} == {status}
    assert endpoint.url not in world.browser(world.outsider).get(reverse("webhooks")).text


def test_a_new_endpoint_shows_the_secret_that_signs_its_deliveries(world, admin, receiver):
    page = admin.post(NEW, {"url": receiver.url, "pipeline": "support", "events": ["item.ready"]}, follow=True)
    world.drafted()
    secret = WebhookEndpoint.objects.get(pipeline__slug="support").secret
    assert secret in page.text
    assert receiver.requests[0].verified(secret)["type"] == "item.ready"


@pytest.mark.parametrize(
    ("change", "told"),
    [
        ({"url": "ftp://example.com"}, "starts with http"),
        ({"url": "https://example.com/\0"}, "Null characters"),
        ({"events": []}, "at least one event"),
        ({"pipeline": "nope"}, "valid choice"),
        ({}, "Another endpoint has this address"),
    ],
)
def test_a_bad_endpoint_is_explained_and_not_stored(admin, endpoint, change, told):
    response = admin.post(NEW, {"url": endpoint.url, "events": ["item.ready"], **change})
    assert (response.status_code, told in response.text) == (422, True)
    assert WebhookEndpoint.objects.get().events == ["item.approved"]


def test_a_test_is_tried_once_and_its_answer_is_shown_as_text(world, admin, receiver, act):
    receiver.status, receiver.body = 410, b"<script>gone</script>"
    path = act("test").request["PATH_INFO"]
    world.work()
    world.work(hurry=True)
    assert [request.verified()["type"] for request in receiver.requests] == ["webhook.test"]
    assert "&lt;script&gt;gone" in admin.get(path).text
    assert WebhookEndpoint.objects.get().disabled_reason == ""


def test_a_delivery_is_replayed_under_its_id_and_only_once_for_a_double_click(world, admin, receiver, endpoint):
    world.work(world.decide(world.drafted()))
    delivery = WebhookDelivery.objects.get()
    for _ in range(2):
        admin.post(reverse("webhook_replay", args=[delivery.public_id]))
    world.work()
    assert [request.id for request in receiver.requests] == [delivery.message_id] * 2


def test_a_second_rotation_waits_until_the_old_secret_is_retired(act):
    act("rotate")
    assert "Retire the old one first" in act("rotate").text
    assert WebhookEndpoint.objects.get().old_secret == SECRET
    act("retire")
    assert WebhookEndpoint.objects.get().old_secret == ""


def test_a_secret_that_cannot_be_decrypted_is_mended_by_rotating(world, receiver, act):
    WebhookEndpoint.objects.update(secret_encrypted="under another key")
    assert "cannot be decrypted" in act("enable").text
    act("rotate")
    world.work(world.decide(world.drafted()))
    assert receiver.requests[0].verified(WebhookEndpoint.objects.get().secret)


def test_a_removed_endpoint_gets_nothing_more(world, receiver, act):
    world.decide(world.drafted())
    assert "No endpoints yet" in act("remove").text
    world.work()
    assert receiver.requests == []


def test_the_pages_need_no_query_for_each_row(world, admin, receiver, endpoint, django_assert_max_num_queries):
    for number in range(8):
        world.hook(receiver, url=f"{receiver.url}/{number}", pipeline="support", events=["item.failed"])
        world.work(world.decide(world.drafted()))
    for path in (reverse("webhooks"), reverse("webhook", args=[endpoint.public_id])):
        with django_assert_max_num_queries(8):
            assert admin.get(path).status_code == 200
