from functools import cached_property

from django.db import models
from django.utils import timezone

from reviews.core.connection_specs import SourceSpec

from .base import Encrypted, HoldsSecrets, Public
from .items import Item
from .pipelines import Pipeline
from .teams import Team, User


class Source(HoldsSecrets, models.Model):
    """An address that takes another system's JSON, and makes items of it."""

    team = models.ForeignKey(Team, models.CASCADE, related_name="sources")
    slug = models.SlugField(max_length=64)
    pipeline = models.ForeignKey(Pipeline, models.PROTECT, related_name="sources")
    config = models.JSONField()
    secret_encrypted = models.TextField(blank=True)
    unproven_at = models.DateTimeField(null=True)
    """When a request last came without the right proof. Nothing else of it is stored."""

    secret = Encrypted()

    class Meta:
        ordering = ["slug"]
        constraints = [models.UniqueConstraint(fields=["team", "slug"], name="source_slug_is_unique")]

    def __str__(self) -> str:
        return self.spec.name or self.slug

    @cached_property
    def spec(self) -> SourceSpec:
        return SourceSpec.model_validate(self.config)


class SourceRequest(Public):
    """A payload, and what became of it."""

    class Outcome(models.TextChoices):
        CREATED = "created", "Made an item"
        REPEAT = "repeat", "Sent before"
        SKIPPED = "skipped", "Condition not met"
        ECHO = "echo", "Redraft’s own reply"
        OUTDATED = "outdated", "Overtaken"
        REFUSED = "refused"
        ERASED = "erased"
        """Only its digest is kept, so that the sender's retry does not bring an erased item back."""

    source = models.ForeignKey(Source, models.CASCADE, related_name="requests")
    sender = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    """Whose API key it came with, if any."""
    payload = models.TextField()
    digest = models.CharField(max_length=64, db_index=True)
    """Of the payload, whatever its spacing and the order of its keys."""
    fingerprint = models.CharField(max_length=64, blank=True, db_index=True)
    """Of the submission that it gave."""
    thread = models.CharField(max_length=255, blank=True)
    outcome = models.CharField(max_length=10, choices=Outcome)
    detail = models.TextField(blank=True)
    item = models.ForeignKey(Item, models.CASCADE, null=True, related_name="source_requests")
    """The item that it made, repeated or echoed."""
    created_at = models.DateTimeField(default=timezone.now, db_index=True)
