"""What the API and the pages remember of requests."""

from django.db import models
from django.utils import timezone

from .items import Item
from .teams import ApiKey, Membership


class RequestCount(models.Model):
    """How many of a key's requests for one minute have been handed out to web processes."""

    key = models.OneToOneField(ApiKey, models.CASCADE, related_name="+")
    minute = models.BigIntegerField(default=0)
    used = models.PositiveBigIntegerField(default=0)


class StoredAnswer(models.Model):
    """The answer to a request with an Idempotency-Key, stored in the transaction that did its work."""

    member = models.ForeignKey(Membership, models.CASCADE, related_name="+", db_index=False)
    key = models.CharField(max_length=255)
    fingerprint = models.CharField(max_length=64)
    status = models.PositiveSmallIntegerField(default=0)
    body = models.TextField(blank=True)
    """Emptied when one of `items` is erased. The row stays, so that a retry does not do the work again."""
    items = models.ManyToManyField(Item, related_name="stored_answers")
    created_at = models.DateTimeField(default=timezone.now, db_index=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["member", "key"], name="idempotency_key_is_unique")]


class SentForm(models.Model):
    """A form that a browser has sent. Only a request that repeats it can decrypt `location` and `answer`."""

    digest = models.CharField(max_length=64, unique=True)
    location = models.TextField(blank=True)
    """The page that shows the result."""
    answer = models.TextField(blank=True)
    """The whole response, kept only while a double click may ask for it."""
    created_at = models.DateTimeField(default=timezone.now, db_index=True)
    answered_at = models.DateTimeField(null=True)
