from django.db import models
from django.utils import timezone

from .base import Public
from .items import Item
from .pipelines import Pipeline
from .teams import Membership


class Import(Public):
    """An uploaded file on its way to becoming items. It is deleted a day after its last change."""

    class Stage(models.TextChoices):
        CHECKING = "checking"
        READY = "ready", "Not started"
        IMPORTING = "importing"
        STOPPED = "stopped"
        DONE = "done"

    member = models.ForeignKey(Membership, models.CASCADE, related_name="imports")
    pipeline = models.ForeignKey(Pipeline, models.CASCADE, related_name="+")
    name = models.CharField(max_length=255)
    size = models.PositiveIntegerField()
    options = models.JSONField(default=dict)
    report = models.JSONField(default=dict)
    check_id = models.CharField(max_length=24, blank=True)
    """The check that the report came from. Only its batches are imported."""
    stage = models.CharField(max_length=10, choices=Stage, default=Stage.CHECKING)
    created = models.PositiveIntegerField(default=0)
    error = models.TextField(blank=True)
    """Why it stopped, unless a person stopped it."""
    created_at = models.DateTimeField(default=timezone.now)
    updated_at = models.DateTimeField(auto_now=True)

    def __str__(self) -> str:
        return self.name


class ImportPart(models.Model):
    """A compressed piece of the file, or a batch of checked rows. Web and worker processes share no disk."""

    upload = models.ForeignKey(Import, models.CASCADE, related_name="parts")
    check_id = models.CharField(max_length=24, blank=True)
    """Empty for a piece of the file."""
    data = models.BinaryField()


class ImportedRow(models.Model):
    """What a row that became an item is recognised by, when a file brings it again."""

    key = models.UUIDField(primary_key=True)
    item = models.ForeignKey(Item, models.CASCADE, related_name="+")
