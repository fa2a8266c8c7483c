import threading
from datetime import timedelta

import pytest
import time_machine
from django.db import connection
from django.utils import timezone
from standardwebhooks.webhooks import WebhookVerificationError

from reviews.engine import events
from reviews.engine.events import webhooks
from reviews.engine.providers.secrets import new_signing_secret
from reviews.engine.steps import execution
from reviews.engine.steps.job import Lane
from reviews.engine.steps.runner import Runner
from reviews.features.webhooks import endpoints, sending
from reviews.features.webhooks.sending import GAPS
from reviews.models import Step, WebhookDelivery
from reviews.tasks import job_for
from tests.support.processes import wait_for
from tests.support.receiver import SECRET, Receiver
from tests.support.world import World


def approve(world):
    world.work(world.decide(world.drafted()))
    return WebhookDelivery.objects.latest("id")


def states():
    return list(WebhookDelivery.objects.values_list("state", flat=True))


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
    endpoint = world.hook(receiver)
    receiver.status = 410
    assert [approve(world).state, approve(world).state] == ["held", "held"]
    assert (len(receiver.requests), Step.objects.count()) == (1, 0)
    receiver.status = 200
    endpoints.enable(endpoint)
    world.work()
    assert (states(), len(receiver.payloads)) == (["delivered"] * 2, 2)


def test_an_endpoint_that_takes_nothing_for_about_three_days_is_disabled(world, receiver):
    world.hook(receiver)
    receiver.status = 500
    delivery = approve(world)
    for _ in GAPS:
        world.work(hurry=True)
    delivery.refresh_from_db()
    assert (delivery.state, delivery.attempts.count(), round(sum(GAPS) / 86_400)) == ("held", len(GAPS) + 1, 3)
    assert "took nothing" in world.team.events.get(type="webhook.disabled").data["reason"]


@pytest.mark.parametrize(("allow", "sent"), [((), 0), (("127.0.0.2",), 0), (("127.0.0.0/24",), 1)])
def test_a_private_receiver_must_be_on_the_allow_list(world, receiver, settings, allow, sent):
    world.hook(receiver)
    item = world.drafted()
    settings.REDRAFT_OUTBOUND_ALLOW = allow
    world.work(world.decide(item))
    assert len(receiver.requests) == sent
    assert ("REDRAFT_OUTBOUND_ALLOW" in WebhookDelivery.objects.get().attempts.get().error) == (not sent)


def test_a_delivery_that_a_working_endpoint_refuses_fails_alone_and_can_be_replayed(world, receiver):
    world.hook(receiver)
    receiver.status = 500
    refused = approve(world)
    receiver.status = 200
    Step.objects.update(args={"delivery": refused.pk})
    approve(world)
    receiver.status = 500
    for _ in GAPS:
        world.work(hurry=True)
    assert (list(webhooks.failed(world.team)), world.team.endpoints.get().disabled_reason) == ([refused], "")
    receiver.status = 200
    assert [webhooks.replay_failed(team) for team in (world.outsider.team, world.team, world.team)] == [0, 1, 0]
    world.work()
    assert (states(), receiver.requests[-1].id) == (["delivered"] * 2, refused.message_id)


def test_after_an_outage_one_success_brings_the_others_forward(world, receiver):
    world.hook(receiver)
    receiver.status = 503
    for _ in range(3):
        approve(world)
        Step.objects.update(run_at=timezone.now() + timedelta(hours=8))
    receiver.status = 200
    approve(world)
    assert states() == ["delivered"] * 4


def test_other_successes_do_not_use_up_the_retries_of_a_refused_delivery(world, receiver):
    world.hook(receiver)
    receiver.status = 500
    refused = approve(world)
    for _ in range(4):
        Step.objects.update(run_at=timezone.now() + timedelta(hours=8))
        world.decide(world.drafted())
        receiver.status, runner = 200, Runner(job_for)
        runner._run(runner._claim(Lane.DELIVERY))
        receiver.status = 500
        world.work()
    assert refused.attempts.count() == 2


def test_a_success_does_not_override_retry_after(world, receiver):
    world.hook(receiver)
    receiver.status, receiver.headers = 429, {"Retry-After": "600"}
    approve(world)
    receiver.status = 200
    approve(world)
    assert states() == ["pending", "delivered"]


def test_a_test_that_succeeds_sends_what_waits_whatever_the_receiver_asked_for(world, receiver):
    endpoint = world.hook(receiver)
    receiver.status, receiver.headers = 503, {"Retry-After": "86400"}
    approve(world)
    receiver.status = 200
    approve(world)
    endpoints.send_test(endpoint)
    world.work()
    assert states() == ["delivered"] * 3


def test_tests_use_up_no_retries_of_a_delivery_that_is_still_refused(world, receiver):
    endpoint = world.hook(receiver)
    receiver.status = 500
    refused = approve(world)
    for _ in range(3):
        endpoints.send_test(endpoint)
        receiver.status, runner = 200, Runner(job_for)
        runner._run(runner._claim(Lane.DELIVERY))
        receiver.status = 500
        world.work()
    assert (refused.attempts.count(), Step.objects.get().failures) == (4, 1)


def test_waiting_deliveries_follow_a_changed_address_at_once(world, receiver):
    with Receiver() as old:
        endpoint, old.status, old.headers = world.hook(old), 503, {"Retry-After": "600"}
        delivery = approve(world)
    endpoints.change(endpoint, {"url": receiver.url})
    world.work()
    assert ([request.id for request in receiver.requests], states()) == ([delivery.message_id], ["delivered"])


def test_gone_from_the_old_address_does_not_disable_the_new_one(world, receiver):
    with Receiver() as old:
        endpoint, old.status = world.hook(old), 410
        world.decide(world.drafted())
        job = Runner(job_for)._claim(Lane.DELIVERY)
        job.prepare()
        job.call()
    endpoints.change(endpoint, {"url": receiver.url})
    execution.conclude(job)
    world.work()
    assert states() == ["delivered"]


def test_enabling_while_a_worker_is_about_to_hold_a_delivery_does_not_lose_it(world, receiver):
    endpoint = world.hook(receiver)
    endpoints.disable(endpoint, "Maintenance.")
    world.decide(world.drafted())
    job = Runner(job_for)._claim(Lane.DELIVERY)
    job.prepare()
    job.call()
    endpoints.enable(endpoint)
    execution.conclude(job)
    world.work()
    assert states() == ["delivered"]


def test_after_a_rotation_both_secrets_verify_for_a_day(world, receiver):
    endpoint = world.hook(receiver)
    endpoints.rotate_secret(endpoint)
    endpoint.refresh_from_db()
    approve(world)
    assert endpoint.secret != SECRET
    assert receiver.requests[0].verified(SECRET) == receiver.requests[0].verified(endpoint.secret)
    with time_machine.travel(timezone.now() + timedelta(hours=25)):
        approve(world)
        assert receiver.requests[1].verified(endpoint.secret)
        with pytest.raises(WebhookVerificationError):
            receiver.requests[1].verified(SECRET)


def test_an_event_without_an_item_goes_to_the_endpoints_of_the_whole_team(world, receiver):
    world.hook(receiver, events=["router.alert"])
    world.hook(receiver, events=["router.alert"], pipeline="support")
    webhooks.announce(events.audit("router.alert", world.team, route="outage"))
    world.work()
    assert [(each["type"], each["data"]) for each in receiver.payloads] == [("router.alert", {"route": "outage"})]


def test_an_answer_is_capped_in_size_and_time(world, receiver, monkeypatch):
    world.hook(receiver)
    receiver.body = b"\0\xff" + b"x" * 100_000
    assert approve(world).attempts.get().response == "\ufffd" + "x" * (sending.RESPONSE_BYTES - 2)
    monkeypatch.setattr(sending, "TIMEOUT", 0.2)
    receiver.gate.clear()
    assert "within 0.2 seconds" in approve(world).attempts.get().error


def test_twelve_hanging_endpoints_do_not_delay_a_live_one(transactional_db, models, receiver, monkeypatch):
    monkeypatch.setattr(sending, "TIMEOUT", 600)
    world, runner = World(models), Runner(job_for)

    def drain():
        runner.drain(Lane.DELIVERY)
        connection.close()

    threads = [threading.Thread(target=drain) for _ in range(runner.lanes[Lane.DELIVERY].capacity)]
    with Receiver() as hanging:
        hanging.gate.clear()
        for number in range(12):
            endpoint = world.hook(hanging, url=f"{hanging.url}/{number}")
            for _ in range(5):
                endpoints.send_test(endpoint)
        endpoints.send_test(world.hook(receiver))
        for thread in threads:
            thread.start()
        try:
            assert wait_for(lambda: receiver.payloads, "the live endpoint's delivery", timeout=30)
        finally:
            hanging.gate.set()
            for thread in threads:
                thread.join()
