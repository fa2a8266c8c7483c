from django.db import models
from django.db.models import Q
from django.utils import timezone

from .base import Public
from .items import Item
from .pipelines import Pipeline
from .teams import Membership


class ImportQuerySet(models.QuerySet["Import"]):
    def recent(self, count: int) -> "ImportQuerySet":
        """With what a list of them shows."""
        return self.select_related("pipeline").defer("report").order_by("-id")[:count]

    def seen_by(self, member: Membership) -> "ImportQuerySet":
        """Until it is started, an upload is only its owner's."""
        unstarted = Q(stage__in=[Import.Stage.CHECKING, Import.Stage.READY])
        return self.filter(~unstarted | Q(member=member), pipeline__team=member.team_id)


class Import(Public):
    """A file on its way to becoming items, and then the sheet that they go back into."""

    class Stage(models.TextChoices):
        CHECKING = "checking"
        READY = "ready", "Not started"
        IMPORTING = "importing"
        STOPPED = "stopped"
        DONE = "done"

    member = models.ForeignKey(Membership, models.SET_NULL, null=True, related_name="imports")
    """None for one that the operator's command made."""
    pipeline = models.ForeignKey(Pipeline, models.CASCADE, related_name="+")
    name = models.CharField(max_length=255)
    size = models.PositiveIntegerField()
    options = models.JSONField(default=dict)
    report = models.JSONField(default=dict)
    check_id = models.CharField(max_length=24, blank=True)
    """The check that the report came from. Only its batches are imported."""
    stage = models.CharField(max_length=10, choices=Stage, default=Stage.CHECKING)
    created = models.PositiveIntegerField(default=0)
    stops_at = models.PositiveIntegerField(null=True)
    """It stops once it has created this many items."""
    headings = models.JSONField(default=list)
    """As the file spells them, without the columns that are left out."""
    error = models.TextField(blank=True)
    """Why it stopped, unless a person stopped it."""
    created_at = models.DateTimeField(default=timezone.now)
    updated_at = models.DateTimeField(auto_now=True)

    objects = ImportQuerySet.as_manager()

    def __str__(self) -> str:
        return self.name

    @property
    def is_started(self) -> bool:
        return self.stage not in (self.Stage.CHECKING, self.Stage.READY)

    def items(self) -> models.QuerySet[Item]:
        """Those of its rows. Before it has begun, only the cancelled ones are known."""
        if self.stage == self.Stage.READY:
            return Item.objects.filter(pk__in=self.report.get("cancelled", ()))
        return Item.objects.filter(pk__in=self.rows.values("item"))


class ImportPart(models.Model):
    """A compressed piece of the file, or a batch of checked rows. Web and worker processes share no disk."""

    upload = models.ForeignKey(Import, models.CASCADE, related_name="parts")
    check_id = models.CharField(max_length=24, blank=True)
    """Empty for a piece of the file."""
    is_new = models.BooleanField(default=True)
    """False for a batch of rows that will make no item, being bad or known."""
    data = models.BinaryField()


class SheetRow(models.Model):
    """A row as the file had it. It goes with its item; one that was skipped has none."""

    upload = models.ForeignKey(Import, models.CASCADE, related_name="rows", db_index=False)
    number = models.PositiveIntegerField()
    item = models.ForeignKey(Item, models.CASCADE, null=True, related_name="sheet_rows")
    cells = models.JSONField(default=list)
    """A `reviews.core.tables.table.Cell` for each of the import's headings, up to the last that is filled."""

    class Meta:
        constraints = [models.UniqueConstraint(fields=["upload", "number"], name="sheet_row_is_unique")]


class ImportedRow(models.Model):
    """What a row that became an item is recognised by, when a file brings it again."""

    key = models.UUIDField(primary_key=True)
    item = models.ForeignKey(Item, models.CASCADE, related_name="+")
