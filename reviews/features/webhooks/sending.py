"""One attempt to deliver a webhook, signed to the Standard Webhooks specification."""

import time
from contextlib import suppress
from datetime import timedelta

from django.core.exceptions import ImproperlyConfigured
from django.db.models import F
from django.db.models.functions import Greatest
from django.utils import timezone
from standardwebhooks import Webhook

from agents.endpoint import secret_header
from agents.faults import Fault, LastingFault, PassingFault
from agents.outbound import Response, Unsent, retry_after
from agents.words import storable
from reviews.core.event_types import EventType
from reviews.core.outbound import outbound
from reviews.engine import events
from reviews.engine.events import webhooks
from reviews.engine.providers.secrets import Keyring
from reviews.engine.steps.connections import release_connection
from reviews.engine.steps.job import Job, Later
from reviews.models import DeliveryAttempt, WebhookDelivery, WebhookEndpoint

from . import endpoints, shaping

State = WebhookDelivery.State

TIMEOUT = 15
RESPONSE_BYTES = 2000
JUDGED_BYTES = 1_000_000
"""How much of an answer is read where a condition judges it."""
MINUTE, HOUR = 60, 3600
GAPS = (5, 10, 20, 40, 2 * MINUTE, 5 * MINUTE, 15 * MINUTE, 30 * MINUTE, HOUR, 2 * HOUR, 4 * HOUR, *[8 * HOUR] * 8)
"""Seconds between attempts; about three days in all."""
OVERTAKEN = "A newer reply in its thread has been delivered. Send this one by itself if it should still go."


class DeliverJob(Job):
    deadline = timedelta(minutes=5)

    delivery: WebhookDelivery | None = None
    attempt: DeliveryAttempt | None = None
    wait: float | None = None
    verdict: WebhookDelivery.State | None = None
    """What the attempt has settled. With None it is tried again."""

    def prepare(self) -> None:
        deliveries = WebhookDelivery.objects.select_related("endpoint", "event")
        self.delivery = delivery = deliveries.filter(pk=self.step.args["delivery"]).first()
        if delivery is None or (delivery.endpoint.disabled_reason and not delivery.is_test):
            return
        self.attempt, self.shape = DeliveryAttempt(delivery=delivery), delivery.endpoint.shape
        self.keyring = Keyring(delivery.endpoint.team) if self.shape.auth_secret else None
        if self.shape.body is not None and not self.step.args.get("insist") and webhooks.is_overtaken(delivery):
            self.attempt.error, self.verdict = OVERTAKEN, State.FAILED
        elif not self.shape.may_repeat:
            # `in_flight` is stored before anything is sent. If it is set already, an earlier attempt was cut short.
            is_marked_now = deliveries.filter(pk=delivery.pk, in_flight=False).update(in_flight=True)
            if not is_marked_now:
                self.attempt.error, self.verdict = "A worker stopped while it was sending this.", State.UNSURE

    def call(self) -> None:
        if self.delivery is None or self.attempt is None or self.verdict:
            return
        started = time.monotonic()
        try:
            self._judge(self.attempt, self._send(self.delivery))
        except (Fault, ImproperlyConfigured) as fault:
            self.attempt.error = storable(str(fault))
            if isinstance(fault, LastingFault) and self.delivery.endpoint.needs_item:
                self.verdict = State.FAILED
            elif isinstance(fault, PassingFault) and not (isinstance(fault, Unsent) or self.shape.may_repeat):
                self.verdict = State.UNSURE
        self.attempt.latency_ms = round((time.monotonic() - started) * 1000)

    def _send(self, delivery: WebhookDelivery) -> Response:
        shape = self.shape
        request = shaping.request_for(delivery.endpoint.url, shape, delivery.body)
        delivery.shaped = str(request) if delivery.endpoint.needs_item else ""
        if delivery.shaped:
            # The receiver may report the message to a source before it answers, and the source must know it then.
            WebhookDelivery.objects.filter(pk=delivery.pk).update(shaped=delivery.shaped)
            release_connection()
        headers = request.headers | signed_headers(delivery, request.body)
        if self.keyring:
            headers |= secret_header(shape.auth_header, self.keyring.named(shape.auth_secret), shape.auth_scheme)
        most = JUDGED_BYTES if shape.success else RESPONSE_BYTES
        return outbound().request(
            request.method, request.url, content=request.body.encode(), headers=headers, timeout=TIMEOUT, max_bytes=most
        )

    def _judge(self, attempt: DeliveryAttempt, response: Response) -> None:
        status, shape = response.status, self.shape
        attempt.status, self.wait = status, retry_after(response.headers)
        attempt.response = storable(response.body[:RESPONSE_BYTES].decode(errors="replace"))
        if attempt.succeeded:
            is_taken = shaping.is_success(shape, response.body)
            self.verdict = {True: State.DELIVERED, False: State.FAILED, None: State.UNSURE}[is_taken]
            attempt.error = "" if is_taken else f"The answer does not show that {shape.success}."
        elif status in (502, 504) and not shape.may_repeat:
            self.verdict = State.UNSURE
        elif shape.body is not None and status < 500 and status not in (408, 425, 429):
            self.verdict = State.FAILED

    def finish(self) -> Later | None:
        if self.delivery is None:
            return None
        # The lock orders this against an admin who enables or changes the endpoint meanwhile.
        endpoint = WebhookEndpoint.objects.select_for_update(no_key=True).filter(pk=self.delivery.endpoint_id).first()
        if endpoint is None:
            return None
        if self.attempt is None:
            return self._end(State.HELD) if endpoint.disabled_reason else Later(timezone.now())
        self.attempt.save()
        WebhookDelivery.objects.filter(pk=self.delivery.pk).update(shaped=self.delivery.shaped, in_flight=False)
        if self.verdict == State.DELIVERED:
            _note_success(endpoint, is_test=self.delivery.is_test)
        if self.verdict or self.delivery.is_test:
            return self._end(self.verdict or State.FAILED)
        if endpoint.url != self.delivery.endpoint.url:
            self.step.failures = 0
            return Later(timezone.now())
        return self._after_failure(self.delivery, self.attempt, endpoint)

    def give_up(self, cause: str) -> Later | None:
        self.delivery = WebhookDelivery.objects.filter(pk=self.step.args["delivery"]).first()
        self.attempt = DeliveryAttempt(delivery_id=self.step.args["delivery"], error=cause)
        self.verdict = State.UNSURE if self.delivery and self.delivery.in_flight else None
        self.step.takeovers = 0
        return self.finish()

    def _after_failure(
        self, delivery: WebhookDelivery, attempt: DeliveryAttempt, endpoint: WebhookEndpoint
    ) -> Later | None:
        WebhookEndpoint.objects.filter(pk=endpoint.pk, failing_since=None).update(failing_since=timezone.now())
        if attempt.status == 410:
            reason = "The receiver answered 410 Gone."
        elif self.step.failures < len(GAPS):
            self.step.args["may_hurry"] = self.wait is None and not _refused_alone(delivery, attempt)
            return Later.retry(GAPS[self.step.failures], at_least=self.wait)
        elif endpoint.succeeded_at and endpoint.succeeded_at > self.step.created_at:
            return self._end(State.FAILED)
        else:
            reason = f"The receiver took nothing while a delivery was tried {len(GAPS) + 1} times."
        endpoints.disable(endpoint, reason)
        return self._end(State.HELD)

    def _end(self, state: WebhookDelivery.State) -> Later | None:
        WebhookDelivery.objects.filter(pk=self.step.args["delivery"]).update(state=state)
        delivery = self.delivery
        if state in WebhookDelivery.GIVEN_UP and delivery and delivery.event.item:
            events.record(EventType.ITEM_UNDELIVERED, delivery.event.item, host=delivery.endpoint.host)
        return None


def signed_headers(delivery: WebhookDelivery, body: str) -> dict[str, str]:
    now, endpoint = timezone.now().replace(microsecond=0), delivery.endpoint
    secrets = [endpoint.secret]
    if endpoint.is_rotating:
        # Rotating is also the way out when the old secret can no longer be decrypted.
        with suppress(ImproperlyConfigured):
            secrets.append(endpoint.old_secret)
    return {
        "webhook-id": delivery.message_id,
        "webhook-timestamp": str(int(now.timestamp())),
        "webhook-signature": " ".join(Webhook(each).sign(delivery.message_id, now, body) for each in secrets),
    }


def _note_success(endpoint: WebhookEndpoint, *, is_test: bool) -> None:
    WebhookEndpoint.objects.filter(pk=endpoint.pk).update(succeeded_at=timezone.now(), failing_since=None)
    if is_test:
        # An admin's word outranks Retry-After. The attempt is an extra one, so testing uses up no retries.
        webhooks.hurry(webhooks.waiting_steps(endpoint), failures=Greatest(F("failures") - 1, 0))
    elif endpoint.failing_since:
        webhooks.hurry(webhooks.waiting_steps(endpoint).filter(args__may_hurry=True))


def _refused_alone(delivery: WebhookDelivery, attempt: DeliveryAttempt) -> bool:
    """Whether the receiver took others since this one last failed. Hurrying it would only use up its retries."""
    before = delivery.attempts.filter(pk__lt=attempt.pk).last()
    succeeded_at = delivery.endpoint.succeeded_at
    return bool(before and succeeded_at and succeeded_at > before.created_at)
