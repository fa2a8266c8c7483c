from urllib.parse import urlsplit

from django.db import models
from django.utils import timezone

from agents.templates import is_template
from reviews.core.connection_specs import RequestShape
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
    shape_config = models.JSONField(default=dict, db_default={})
    """The keys of its `RequestShape` that are not at their defaults."""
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
    def shape(self) -> RequestShape:
        return RequestShape.model_validate(self.shape_config)

    @property
    def needs_item(self) -> bool:
        """Whether its request is made from an item's values, so that no test event can stand in for one."""
        shape = self.shape
        return shape.body is not None or any(map(is_template, (self.url, *shape.headers.values())))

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
        UNSURE = "unsure", "May have arrived"
        """Sending it again could do the thing twice, so it waits for an admin."""
        DISMISSED = "dismissed"
        """An admin has said that it need not be sent."""

    SETTLED = (State.DELIVERED, State.DISMISSED)
    GIVEN_UP = (State.FAILED, State.UNSURE)

    endpoint = models.ForeignKey(WebhookEndpoint, models.CASCADE, related_name="deliveries", db_index=False)
    event = models.ForeignKey(Event, models.CASCADE, related_name="deliveries", db_index=False)
    body = models.TextField()
    """The event. An endpoint that shapes it does so at each attempt, so that mending the shape mends a resend."""
    shaped = models.TextField(blank=True, default="", db_default="")
    """What the last attempt made of it: a line with the method and address, then the body."""
    in_flight = models.BooleanField(default=False, db_default=False)
    """An attempt that must not be repeated has begun, and has not been heard from."""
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
    def last_attempt(self) -> "DeliveryAttempt | None":
        return next(reversed(list(self.attempts.all())), None)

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
        return 200 <= (self.status or 0) < 300 and not self.error
