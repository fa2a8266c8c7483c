"""One attempt to deliver a webhook, signed to the Standard Webhooks specification."""

import time
from contextlib import suppress
from datetime import timedelta

from django.core.exceptions import ImproperlyConfigured
from django.db.models import F
from django.db.models.functions import Greatest
from django.utils import timezone
from standardwebhooks import Webhook

from agents.faults import Fault
from agents.outbound import retry_after
from agents.words import storable
from reviews.core.outbound import outbound
from reviews.engine.events import webhooks
from reviews.engine.steps.job import Job, Later
from reviews.models import DeliveryAttempt, WebhookDelivery, WebhookEndpoint

from . import endpoints

State = WebhookDelivery.State

TIMEOUT = 15
RESPONSE_BYTES = 2000
MINUTE, HOUR = 60, 3600
GAPS = (5, 10, 20, 40, 2 * MINUTE, 5 * MINUTE, 15 * MINUTE, 30 * MINUTE, HOUR, 2 * HOUR, 4 * HOUR, *[8 * HOUR] * 8)
"""Seconds between attempts; about three days in all."""


class DeliverJob(Job):
    deadline = timedelta(minutes=5)

    delivery: WebhookDelivery | None = None
    attempt: DeliveryAttempt | None = None
    wait: float | None = None

    def prepare(self) -> None:
        deliveries = WebhookDelivery.objects.select_related("endpoint", "event")
        self.delivery = deliveries.filter(pk=self.step.args["delivery"]).first()

    def call(self) -> None:
        if self.delivery is None or (self.delivery.endpoint.disabled_reason and not self.delivery.is_test):
            return
        self.attempt = DeliveryAttempt(delivery=self.delivery)
        started = time.monotonic()
        try:
            response = outbound().request(
                "POST",
                self.delivery.endpoint.url,
                content=self.delivery.body.encode(),
                headers=signed_headers(self.delivery),
                timeout=TIMEOUT,
                max_bytes=RESPONSE_BYTES,
            )
        except (Fault, ImproperlyConfigured) as fault:
            self.attempt.error = storable(str(fault))
        else:
            self.attempt.status = response.status
            self.attempt.response = storable(response.body.decode(errors="replace"))
            self.wait = retry_after(response.headers)
        self.attempt.latency_ms = round((time.monotonic() - started) * 1000)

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
        if self.attempt.succeeded:
            _note_success(endpoint, is_test=self.delivery.is_test)
            return self._end(State.DELIVERED)
        if self.delivery.is_test:
            return self._end(State.FAILED)
        if endpoint.url != self.delivery.endpoint.url:
            self.step.failures = 0
            return Later(timezone.now())
        return self._after_failure(self.delivery, self.attempt, endpoint)

    def give_up(self, cause: str) -> Later | None:
        self.prepare()
        self.attempt = DeliveryAttempt(delivery_id=self.step.args["delivery"], error=cause)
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
        return None


def signed_headers(delivery: WebhookDelivery) -> dict[str, str]:
    now, endpoint = timezone.now().replace(microsecond=0), delivery.endpoint
    secrets = [endpoint.secret]
    if endpoint.is_rotating:
        # Rotating is also the way out when the old secret can no longer be decrypted.
        with suppress(ImproperlyConfigured):
            secrets.append(endpoint.old_secret)
    return {
        "content-type": "application/json",
        "user-agent": "Redraft",
        "webhook-id": delivery.message_id,
        "webhook-timestamp": str(int(now.timestamp())),
        "webhook-signature": " ".join(Webhook(each).sign(delivery.message_id, now, delivery.body) for each in secrets),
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
