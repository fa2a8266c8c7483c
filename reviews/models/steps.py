from typing import Any

from django.db import models
from django.db.models import Q
from django.utils import timezone

from .base import ERASED, Record
from .items import Item
from .pipelines import Pipeline
from .teams import Team


class Step(models.Model):
    """Work still to do. The row is deleted in the transaction that stores its last result."""

    kind = models.CharField(max_length=32)
    lane = models.CharField(max_length=16)
    item = models.ForeignKey(Item, models.CASCADE, null=True, related_name="steps")
    args = models.JSONField(default=dict)
    group = models.CharField(max_length=80, blank=True)
    """The groups of a lane take turns and share its threads. Priority and rank order the steps within a group."""
    priority = models.IntegerField(default=0)
    rank = models.BigIntegerField(default=0)
    """Lower goes first within a priority, so that an older item finishes before a newer one starts."""

    run_at = models.DateTimeField(default=timezone.now)
    """When any worker may claim it. While it runs, this is the end of the lease."""
    scheduled_at = models.DateTimeField(default=timezone.now)
    """What the clock said when `run_at` was set. If that is in the future, the clock has been set back."""
    worker = models.CharField(max_length=100, blank=True)
    fence = models.PositiveIntegerField(default=0)
    """Raised by every claim. A result is stored only under the newest number."""
    failures = models.PositiveSmallIntegerField(default=0)
    takeovers = models.PositiveSmallIntegerField(default=0)
    held_by = models.CharField(max_length=80, blank=True)
    """What it waits for, such as a paused provider."""
    reserved = models.DecimalField(max_digits=16, decimal_places=8, null=True)
    """The part of a daily budget that is kept for this work, in US dollars."""
    watched = models.BooleanField(default=False)
    preview = models.JSONField(default=dict)
    """What its job has so far, while it is watched."""
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        indexes = [
            models.Index(fields=["lane", "group", "-priority", "rank", "id"], name="step_next"),
            models.Index(fields=["held_by", "-priority", "rank", "id"], name="step_held"),
            models.Index(fields=["item"], condition=Q(reserved__isnull=False), name="step_reserving"),
        ]
        constraints = [models.UniqueConstraint(fields=["item"], condition=Q(kind="draft"), name="one_draft_step")]


class Worker(models.Model):
    """A worker process's sign of life."""

    name = models.CharField(max_length=100, unique=True)
    concurrency = models.PositiveIntegerField()
    started_at = models.DateTimeField(default=timezone.now)
    seen_at = models.DateTimeField(default=timezone.now)
    swept_at = models.DateTimeField(null=True)


class ModelCall(Record):
    team = models.ForeignKey(Team, models.CASCADE, related_name="model_calls", db_index=False)
    item = models.ForeignKey(Item, models.CASCADE, null=True, related_name="model_calls")
    pipeline = models.ForeignKey(Pipeline, models.PROTECT, null=True, related_name="model_calls", db_index=False)
    purpose = models.CharField(max_length=16)
    """`write` or `check` in the loop; other features name their own."""
    critic = models.CharField(max_length=64, blank=True)
    revision_number = models.PositiveIntegerField(null=True)
    """The draft being written or checked."""
    provider = models.CharField(max_length=64)
    model = models.CharField(max_length=200)
    messages = models.JSONField()
    reply = models.TextField(blank=True)
    finish_reason = models.CharField(max_length=32, blank=True)
    error = models.TextField(blank=True)
    fault = models.CharField(max_length=32, blank=True)
    """How the server failed, as `Fault.kind` says. Empty when it answered, or when the prompt was the cause."""
    input_tokens = models.PositiveIntegerField(default=0)
    output_tokens = models.PositiveIntegerField(default=0)
    cost = models.DecimalField(max_digits=16, decimal_places=8, null=True)
    """US dollars; None when the price is unknown."""
    latency_ms = models.PositiveIntegerField(default=0)

    class Meta:
        ordering = ["id"]
        indexes = [
            models.Index(fields=["team", "created_at"], name="call_by_team"),
            models.Index(fields=["pipeline", "created_at"], name="call_by_pipeline"),
        ]

    @property
    def prompt(self) -> list[dict[str, Any]]:
        """The messages as they were sent."""
        keys = [key for message in self.messages for _, key in message.get("parts", ())]
        texts = (
            dict(PromptPart.objects.filter(team=self.team_id, key__in=keys).values_list("key", "text")) if keys else {}
        )
        messages = [dict(message) for message in self.messages]
        for message in messages:
            for place, key in reversed(message.pop("parts", ())):
                message["content"] = message["content"][:place] + texts.get(key, ERASED) + message["content"][place:]
        return messages


class PromptPart(models.Model):
    """Text that many prompts have, stored once. A logged message lists where each of its parts belongs."""

    team = models.ForeignKey(Team, models.CASCADE, related_name="+", db_index=False)
    key = models.CharField(max_length=24)
    item = models.ForeignKey(Item, models.CASCADE, null=True, related_name="+")
    """The item that it quotes. Erasing an example so takes it out of every other item's log."""
    text = models.TextField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["team", "key"], name="prompt_part_is_stored_once")]
