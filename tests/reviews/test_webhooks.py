from datetime import timedelta

import pytest
from django.utils import timezone
from standardwebhooks.webhooks import WebhookVerificationError

from reviews.config.store import new_signing_secret
from reviews.models import Step, WebhookDelivery
from reviews.webhooks.sending import GAPS
from tests.support.receiver import Receiver


def approve(world):
    world.work(world.decide(world.drafted()))
    return WebhookDelivery.objects.latest("id")


def test_a_delivery_is_retried_with_one_id_and_body_until_it_is_taken(world, receiver):
    world.hook(receiver)
    receiver.status = 503
    delivery = approve(world)
    world.work(hurry=True)
    receiver.status = 204
    world.work(hurry=True)
    world.work(hurry=True)
    assert [attempt.status for attempt in delivery.attempts.all()] == [503, 503, 204]
    assert len({(request.id, request.body) for request in receiver.requests}) == 1
    assert receiver.payloads[0]["type"] == "item.approved"
    with pytest.raises(WebhookVerificationError):
        receiver.requests[0].verified(new_signing_secret())


def test_only_an_approval_is_sent_as_one_and_only_it_carries_text(world, receiver):
    world.hook(receiver, events=["item.ready", "item.rejected", "item.declined", "item.approved"])
    world.work(world.decide(world.work(world.decide(world.drafted(), "reject", "Shorter.")), "decline"))
    types = sorted(payload["type"] for payload in receiver.payloads)
    assert types == ["item.declined", "item.ready", "item.ready", "item.rejected"]
    assert not any(b"ships today" in request.body for request in receiver.requests)


def test_an_endpoint_for_one_pipeline_hears_nothing_of_another(world, receiver):
    world.pipeline("blog")
    world.hook(receiver, pipeline="blog")
    world.work(world.decide(world.drafted()))
    assert receiver.requests == []


def test_retry_after_is_respected(world, receiver):
    world.hook(receiver)
    receiver.status, receiver.headers = 429, {"Retry-After": "600"}
    approve(world)
    assert Step.objects.get().run_at > timezone.now() + timedelta(seconds=590)


def test_a_redirect_is_a_failure_and_is_not_followed(world, receiver):
    with Receiver() as elsewhere:
        world.hook(receiver)
        receiver.status, receiver.headers = 307, {"Location": elsewhere.url}
        assert (approve(world).state, elsewhere.requests) == ("pending", [])


def test_gone_disables_the_endpoint_and_later_deliveries_are_kept(world, receiver):
    world.hook(receiver)
    receiver.status = 410
    assert [approve(world).state, approve(world).state] == ["held", "held"]
    assert len(receiver.requests) == 1


def test_retries_end_after_about_three_days(world, receiver):
    world.hook(receiver)
    receiver.status = 500
    delivery = approve(world)
    for _ in GAPS:
        world.work(hurry=True)
    delivery.refresh_from_db()
    assert (delivery.state, delivery.attempts.count(), round(sum(GAPS) / 86_400)) == ("held", len(GAPS) + 1, 3)


@pytest.mark.parametrize(("allow", "sent"), [((), 0), (("127.0.0.2",), 0), (("127.0.0.0/24",), 1)])
def test_a_private_receiver_must_be_on_the_allow_list(world, receiver, settings, allow, sent):
    world.hook(receiver)
    item = world.drafted()
    settings.REDRAFT_OUTBOUND_ALLOW = allow
    world.work(world.decide(item))
    assert len(receiver.requests) == sent
    assert ("REDRAFT_OUTBOUND_ALLOW" in WebhookDelivery.objects.get().attempts.get().error) == (not sent)
