from urllib.parse import urlsplit

from django.db import models
from django.utils import timezone

from reviews.core.event_types import EventType

from .base import Encrypted, HoldsSecrets, Public, Record
from .events import Event
from .pipelines import Pipeline
from .teams import Team


class WebhookEndpoint(HoldsSecrets, Public):
    team = models.ForeignKey(Team, models.CASCADE, related_name="endpoints")
    pipeline = models.ForeignKey(Pipeline, models.CASCADE, null=True, related_name="endpoints")
    """None: the whole team."""
    url = models.CharField(max_length=2000)
    events = models.JSONField()
    secret_encrypted = models.TextField()
    old_secret_encrypted = models.TextField(blank=True)
    old_secret_until = models.DateTimeField(null=True)
    """After a rotation, deliveries carry the old secret's signature too until then."""
    disabled_reason = models.TextField(blank=True)
    succeeded_at = models.DateTimeField(null=True)
    failing_since = models.DateTimeField(null=True)
    """The first failed attempt after the last success."""
    created_at = models.DateTimeField(default=timezone.now)

    secret = Encrypted()
    old_secret = Encrypted()

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return self.url

    @property
    def host(self) -> str:
        """Names the endpoint outside the admins' pages, since the rest of an address may hold a token."""
        return urlsplit(self.url).netloc

    @property
    def is_rotating(self) -> bool:
        return self.old_secret_until is not None and timezone.now() < self.old_secret_until


class WebhookDelivery(Public):
    """One event for one endpoint. Its id and body are the same on every attempt."""

    class State(models.TextChoices):
        PENDING = "pending"
        HELD = "held"
        """Its endpoint is disabled. It has no step, and gets one when the endpoint is enabled."""
        DELIVERED = "delivered"
        FAILED = "failed"

    endpoint = models.ForeignKey(WebhookEndpoint, models.CASCADE, related_name="deliveries", db_index=False)
    event = models.ForeignKey(Event, models.CASCADE, related_name="deliveries", db_index=False)
    body = models.TextField()
    state = models.CharField(max_length=10, choices=State, default=State.PENDING)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["id"]
        indexes = [models.Index(fields=["endpoint", "state"], name="delivery_by_state")]
        constraints = [models.UniqueConstraint(fields=["event", "endpoint"], name="one_delivery_per_endpoint")]

    @property
    def message_id(self) -> str:
        return f"msg_{self.public_id}"

    @property
    def is_test(self) -> bool:
        return self.event.type == EventType.WEBHOOK_TEST


class DeliveryAttempt(Record):
    delivery = models.ForeignKey(WebhookDelivery, models.CASCADE, related_name="attempts")
    status = models.PositiveSmallIntegerField(null=True)
    response = models.TextField(blank=True)
    error = models.TextField(blank=True)
    latency_ms = models.PositiveIntegerField(default=0)

    class Meta:
        ordering = ["id"]

    @property
    def succeeded(self) -> bool:
        return 200 <= (self.status or 0) < 300
