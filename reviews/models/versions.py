from django.db import models

from .base import Record
from .teams import User


class Version(Record):
    number = models.PositiveIntegerField()
    config = models.JSONField()
    """Every key, defaults too, so that a later change of a default does not change this version."""
    author = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    note = models.TextField(blank=True)

    class Meta:
        abstract = True
