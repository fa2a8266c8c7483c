"""One attempt to deliver a webhook, signed to the Standard Webhooks specification."""

import time

from django.core.exceptions import ImproperlyConfigured
from django.utils import timezone
from standardwebhooks import Webhook

from agents.faults import Fault
from agents.outbound import retry_after
from agents.words import storable

from .. import events
from ..models import DeliveryAttempt, Item, WebhookDelivery, WebhookEndpoint
from ..outbound import outbound
from ..steps.job import Job, Later

TIMEOUT = 15
RESPONSE_BYTES = 2000
MINUTE, HOUR = 60, 3600
GAPS = (5, 10, 20, 40, 2 * MINUTE, 5 * MINUTE, 15 * MINUTE, 30 * MINUTE, HOUR, 2 * HOUR, 4 * HOUR, *[8 * HOUR] * 8)
"""Seconds between attempts; about three days in all."""


class DeliverJob(Job):
    attempt: DeliveryAttempt | None = None
    wait: float | None = None

    def prepare(self) -> None:
        self.delivery = WebhookDelivery.objects.select_related("endpoint").filter(pk=self.step.args["delivery"]).first()

    def call(self) -> None:
        if self.delivery is None or self.delivery.endpoint.disabled_reason:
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

    def finish(self, item: Item | None) -> Later | None:
        delivery = WebhookDelivery.objects.select_for_update().filter(pk=self.step.args["delivery"]).first()
        if delivery is None:
            return None
        if self.attempt is None:
            return self._end(WebhookDelivery.State.FAILED)
        self.attempt.save()
        status = self.attempt.status or 0
        if 200 <= status < 300:
            return self._end(WebhookDelivery.State.DELIVERED)
        if status == 410:
            disable(delivery.endpoint, "The receiver answered 410 Gone.")
        elif self.step.failures < len(GAPS):
            return Later.retry(GAPS[self.step.failures], at_least=self.wait)
        return self._end(WebhookDelivery.State.FAILED)

    def give_up(self, item: Item | None, cause: str) -> Later | None:
        self.attempt = DeliveryAttempt(delivery_id=self.step.args["delivery"], error=cause)
        self.step.takeovers = 0
        return self.finish(item)

    def _end(self, state: WebhookDelivery.State) -> Later | None:
        WebhookDelivery.objects.filter(pk=self.step.args["delivery"]).update(state=state)
        return None


def signed_headers(delivery: WebhookDelivery) -> dict[str, str]:
    now = timezone.now().replace(microsecond=0)
    return {
        "content-type": "application/json",
        "user-agent": "Redraft",
        "webhook-id": delivery.message_id,
        "webhook-timestamp": str(int(now.timestamp())),
        "webhook-signature": Webhook(delivery.endpoint.secret).sign(delivery.message_id, now, delivery.body),
    }


def disable(endpoint: WebhookEndpoint, reason: str) -> None:
    if WebhookEndpoint.objects.filter(pk=endpoint.pk, disabled_reason="").update(disabled_reason=reason):
        events.audit("webhook.disabled", endpoint.team, endpoint=endpoint.public_id, reason=reason)
