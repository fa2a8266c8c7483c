"""Deliveries in a receiver's own format."""

import base64
import json
from datetime import timedelta
from urllib.parse import parse_qs, unquote

import pytest
import time_machine
from django.utils import timezone

from reviews.core.errors import Invalid
from reviews.engine.config import file
from reviews.engine.events import webhooks
from reviews.engine.steps.job import Lane
from reviews.features.notifications import digests
from reviews.features.webhooks import sending
from reviews.models import WebhookDelivery
from reviews.models.notifications import Notification
from reviews.tasks import job_for
from tests.support.fields import WRITTEN, use_fields
from tests.support.html_forms import forms_in
from tests.support.processes import free_port
from tests.support.steps import claim_next

NASTY = 'a"b\\ {{ id }} {% raw %} }/../?x=1&y#z\r\nX-Evil: 1 é灯 100%'
BODY = {"reply": "{{ text }}"}


def approve(world, **submission):
    return world.work(world.decide(world.drafted(**{"thread": "7", **submission})))


def state():
    return WebhookDelivery.objects.get().state


def test_text_stays_text_in_the_body_the_address_and_the_headers(world, receiver):
    body = {"comment": {"body": "{{ text }}", "note": "Re: {{ thread }}"}}
    world.hook(
        receiver,
        url=receiver.url + "/{{ thread }}?t={{ thread }}",
        method="PUT",
        body=body,
        headers={"X-T": "{{ thread }}"},
    )
    approve(world, thread=NASTY, draft=NASTY)
    (request,) = receiver.requests
    path, _, query = request.path.partition("?")
    assert (request.method, [unquote(part) for part in path.split("/")], parse_qs(query)) == (
        "PUT",
        ["", "hook", NASTY],
        {"t": [NASTY]},
    )
    assert request.verified() == {"comment": {"body": NASTY, "note": f"Re: {NASTY}"}}
    assert (unquote(request.headers["x-t"]), "x-evil" in request.headers) == (NASTY, False)


def test_a_single_value_keeps_its_type_and_a_form_is_encoded(world, receiver):
    use_fields(world)
    values = {
        "refund": "{{ fields.refund }}",
        "steps": "{{ fields.steps }}",
        "none": "{{ external_id }}",
        "id": "{{ thread }}",
    }
    world.hook(
        receiver, body=values | {"cents": "{{ fields.refund | times: 100 }}", "said": "{{ edited }}!", "fixed": True}
    )
    world.hook(receiver, url=f"{receiver.url}/form", body={"reply": "{{ fields.reply }}"}, body_format="form")
    approve(world, thread="007")
    as_json, as_form = receiver.requests
    typed = {
        "refund": 49,
        "steps": WRITTEN["steps"],
        "none": None,
        "id": "007",
        "cents": 4900,
        "said": "false!",
        "fixed": True,
    }
    assert json.loads(as_json.body) == typed
    assert parse_qs(as_form.body.decode()) == {"reply": [WRITTEN["reply"]]}


@pytest.mark.parametrize(
    ("options", "header", "value"),
    [
        ({}, "authorization", "Bearer me:pw"),
        ({"auth_scheme": "basic"}, "authorization", f"Basic {base64.b64encode(b'me:pw').decode()}"),
        ({"auth_scheme": "plain"}, "authorization", "me:pw"),
        ({"auth_header": "X-Token"}, "x-token", "me:pw"),
    ],
)
def test_the_secret_goes_in_its_header_and_nowhere_else(world, receiver, admin, options, header, value):
    world.apply(secrets=[{"name": "desk", "value": "me:pw"}])
    world.hook(receiver, auth_secret="desk", body=BODY, **options)
    approve(world)
    assert receiver.requests[0].headers[header] == value
    page = admin.get(f"/settings/webhooks/deliveries/{WebhookDelivery.objects.get().public_id}/").text
    assert "me:pw" not in page + str(file.dump(world.team))
    assert {saved.change for _, saved in world.apply(**file.dump(world.team))} == {"unchanged"}


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"url": "https://{{ thread }}.example.com/"}, "host is fixed"),
        ({"url": "https://example.com{{ thread }}"}, "host is fixed"),
        ({"url": "https://example.com:{{ thread }}/"}, "host is fixed"),
        ({"body": {"a": ["{{ text"]}}, "body"),
        ({"body": {"a": {"b": "c"}}, "body_format": "form"}, "A form is one object"),
        ({"headers": {"Host": "other.example"}}, "sets Host itself"),
        ({"auth_secret": "missing"}, "no secret"),
    ],
)
def test_a_shape_that_cannot_work_is_refused(world, receiver, changes, message):
    with pytest.raises(Invalid) as refused:
        world.hook(receiver, **changes)
    assert message in f"{refused.value.field} {refused.value.message}"


@pytest.mark.parametrize(("thread", "body"), [("..", BODY), (None, BODY), ("7", {"reply": "{{ fields.reply }}"})])
def test_a_request_that_lacks_a_value_is_not_sent(world, receiver, thread, body):
    world.hook(receiver, url=receiver.url + "/{{ thread }}", body=body)
    approve(world, thread=thread)
    assert (state(), receiver.requests) == ("failed", [])


def test_a_refusal_shows_on_the_item_tells_the_admins_and_is_resent_after_mending(world, receiver, admin, settings):
    settings.EMAIL_URL, receiver.status = "smtp://127.0.0.1", 422
    world.hook(receiver, body={"wrong": "{{ text }}"})
    item = world.work(approve(world), hurry=True)
    assert (state(), len(receiver.requests)) == ("failed", 1)
    assert "The answer was 422" in world.browser(world.viewer).get(f"/items/{item.public_id}/").text
    assert item.public_id in admin.get("/items/", {"mark": "undelivered"}).text
    with time_machine.travel(timezone.now() + timedelta(minutes=1)):
        digests.send_due()
    assert Notification.objects.filter(member=world.admin, subject__contains="needs an admin").exists()
    receiver.status = 201
    world.hook(receiver, body=BODY)
    webhooks.replay_failed(world.team)
    world.work()
    assert receiver.payloads == [{"reply": item.shown.text}]
    assert world.api(world.viewer).get(f"/items/{item.public_id}").json()["deliveries"][0]["state"] == "delivered"


@pytest.mark.parametrize(
    ("answer", "after"), [(b'{"ok": true}', "delivered"), (b'{"ok": false}', "failed"), (b"<html>", "unsure")]
)
def test_a_condition_can_judge_an_answer_of_200(world, receiver, answer, after):
    world.hook(receiver, body=BODY, success="response.ok")
    receiver.body = answer
    approve(world)
    assert state() == after


@pytest.mark.parametrize("idempotent", [False, True])
@pytest.mark.parametrize("fault", ["timeout", "crash", 502, 504])
def test_what_may_have_arrived_is_repeated_only_where_that_is_safe(world, receiver, monkeypatch, fault, idempotent):
    world.hook(receiver, body=BODY, idempotent=idempotent)
    world.decide(world.drafted())
    if fault == "timeout":
        monkeypatch.setattr(sending, "TIMEOUT", 0.5)
        receiver.gate.clear()
    elif fault == "crash":
        job = job_for(claim_next(Lane.DELIVERY))
        job.prepare()
        job.call()
    else:
        receiver.status = fault
    world.work()
    monkeypatch.undo()
    receiver.gate.set()
    receiver.status = 200
    webhooks.replay_failed(world.team)
    world.work(hurry=True)
    assert (state(), len(receiver.requests)) == (("delivered", 2) if idempotent else ("unsure", 1))


@pytest.mark.parametrize(("button", "after", "sent"), [({}, "delivered", 2), ({"dismiss": "1"}, "dismissed", 1)])
def test_an_admin_resends_or_dismisses_what_may_have_arrived(world, receiver, admin, button, after, sent):
    world.hook(receiver, body=BODY)
    receiver.status = 504
    approve(world)
    receiver.status = 200
    admin.post(f"/settings/webhooks/deliveries/{WebhookDelivery.objects.get().public_id}/replay/", button)
    world.work()
    assert (state(), len(receiver.requests)) == (after, sent)


@pytest.mark.parametrize("fault", ["nobody listens", 429, 503])
def test_what_cannot_have_arrived_is_tried_again(world, receiver, fault):
    url = f"http://127.0.0.1:{free_port()}/" if fault == "nobody listens" else receiver.url
    world.hook(receiver, url=url, body=BODY)
    receiver.status = fault
    world.work(approve(world), hurry=True)
    assert (state(), WebhookDelivery.objects.get().attempts.count()) == ("pending", 2)


def test_an_old_reply_does_not_follow_a_newer_one_unless_an_admin_insists(world, receiver, admin):
    world.hook(receiver, body=BODY)
    receiver.status = 503
    approve(world, draft="Old")
    receiver.status = 200
    newer = approve(world, draft="New", ticket="Cancel it")
    assert "Not delivered" in admin.get(f"/items/{newer.public_id}/").text
    world.work(hurry=True)
    webhooks.replay_failed(world.team)
    world.work()
    assert [request.verified()["reply"] for request in receiver.requests] == ["Old", "New"]
    webhooks.redeliver(webhooks.failed(world.team).get())
    world.work()
    assert receiver.requests[-1].verified() == {"reply": "Old"}


def test_what_is_sent_is_known_before_the_receiver_answers(world, receiver):
    world.hook(receiver, body={"reply": "{{ text }} The Lamp team"})
    world.decide(world.drafted())
    job = job_for(claim_next(Lane.DELIVERY))
    job.prepare()
    job.call()
    assert "The Lamp team" in WebhookDelivery.objects.get().shaped


def test_a_recipe_needs_its_pipeline_and_its_secret(world, admin):
    address = "/settings/webhooks/new/?recipe=zendesk"
    form = next(each for each in forms_in(admin.get(address).text) if "url" in each.values)
    values = form.values | {"url": "http://127.0.0.1:9/{{ thread }}"}
    assert "This field is required" in admin.post(address, values).text
    assert "This service needs a secret" in admin.post(address, values | {"pipeline": "support"}).text
    assert not world.team.endpoints.exists()
