"""A team's reference documents, and the files that they are read from."""

from functools import lru_cache

from django.db import models
from django.utils import timezone

from agents.references import Document
from reviews.core.specs import ReferenceSpec

from .base import Public
from .teams import Team, User
from .versions import Version


class Reference(models.Model):
    team = models.ForeignKey(Team, models.CASCADE, related_name="references")
    slug = models.SlugField(max_length=64)
    name = models.CharField(max_length=200)
    file_name = models.CharField(max_length=255, blank=True)
    """Of its last upload. Another file of that name replaces it."""
    current = models.ForeignKey("ReferenceVersion", models.PROTECT, null=True, related_name="+")
    archived = models.BooleanField(default=False)

    class Meta:
        ordering = ["name"]
        constraints = [models.UniqueConstraint(fields=["team", "slug"], name="reference_slug_is_unique")]

    def __str__(self) -> str:
        return self.name

    @property
    def version(self) -> "ReferenceVersion":
        assert self.current, "null only inside the transaction that creates the reference"
        return self.current


class ReferenceVersion(Version):
    """Its config can have megabytes, so queries defer that, and a process reads it once."""

    reference = models.ForeignKey(Reference, models.CASCADE, related_name="versions")
    tokens = models.PositiveIntegerField()
    rules = models.BooleanField()

    class Meta:
        ordering = ["number"]
        constraints = [models.UniqueConstraint(fields=["reference", "number"], name="reference_version_is_unique")]

    @property
    def spec(self) -> ReferenceSpec:
        return _spec(self, self.created_at)

    @property
    def documents(self) -> tuple[Document, ...]:
        documents = self.spec.documents
        return tuple(each.model_copy(update={"rules": True}) for each in documents) if self.rules else documents


@lru_cache(maxsize=4096)
def _spec(version: ReferenceVersion, created_at: object) -> ReferenceSpec:
    # The time is in the key because a rolled-back id can be used again.
    return ReferenceSpec.model_validate(ReferenceVersion.objects.values_list("config", flat=True).get(pk=version.pk))


class Drop(Public):
    """Files that were uploaded together. It is kept for a day."""

    team = models.ForeignKey(Team, models.CASCADE, related_name="+")
    author = models.ForeignKey(User, models.CASCADE, related_name="+")
    pipeline = models.ForeignKey("Pipeline", models.CASCADE, null=True, related_name="+")
    """The one that is to use them."""
    replaces = models.ForeignKey(Reference, models.CASCADE, null=True, related_name="+")
    done = models.BooleanField(default=False)
    error = models.TextField(blank=True)
    created_at = models.DateTimeField(default=timezone.now)


class DroppedFile(models.Model):
    drop = models.ForeignKey(Drop, models.CASCADE, related_name="files")
    name = models.CharField(max_length=255)
    content = models.BinaryField()
    """Empty once it has been read."""
    outcome = models.CharField(max_length=10, blank=True)
    """`added`, `changed`, `unchanged` or `refused`. Empty until it has been read."""
    detail = models.TextField(blank=True)
    reference = models.ForeignKey(Reference, models.CASCADE, null=True, related_name="+")

    class Meta:
        ordering = ["id"]
