from django.db import models
from django.utils import timezone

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
    disabled_reason = models.TextField(blank=True)
    created_at = models.DateTimeField(default=timezone.now)

    secret = Encrypted()

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return self.url


class WebhookDelivery(Public):
    """One event for one endpoint. Its id and body are the same on every attempt."""

    class State(models.TextChoices):
        PENDING = "pending"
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


class DeliveryAttempt(Record):
    delivery = models.ForeignKey(WebhookDelivery, models.CASCADE, related_name="attempts")
    status = models.PositiveSmallIntegerField(null=True)
    response = models.TextField(blank=True)
    error = models.TextField(blank=True)
    latency_ms = models.PositiveIntegerField(default=0)

    class Meta:
        ordering = ["id"]
