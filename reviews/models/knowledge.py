"""What was looked up for each item, and what makes looking up quick. What holds an item's words goes with that item."""

from django.db import models

from .items import Item
from .teams import Team


class Lookup(models.Model):
    """What an item's writer and critics are given besides its inputs. It is made once, and again after a redo."""

    item = models.OneToOneField(Item, models.CASCADE, primary_key=True, related_name="+")
    passages = models.JSONField(default=list)
    budget = models.PositiveIntegerField(null=True)
    """As in `agents.background.Background`."""
    by_meaning = models.BooleanField(default=False)
    fallback = models.TextField(blank=True)
    """Why it was by words alone, although the provider has an embedding model."""
    examples = models.ManyToManyField(Item, related_name="+")
    shown_examples = models.PositiveSmallIntegerField(default=0)
    """How many there were, before any was erased."""


class ExampleMark(models.Model):
    """An admin's word on an approved item: always show it as an example, or never."""

    item = models.OneToOneField(Item, models.CASCADE, primary_key=True, related_name="example_mark")
    pinned = models.BooleanField()


class Embedding(models.Model):
    """Of a passage, or of what an item asked."""

    team = models.ForeignKey(Team, models.CASCADE, related_name="+", db_index=False)
    space = models.CharField(max_length=16)
    """A hash of the server and the model. Vectors of different ones do not compare."""
    key = models.CharField(max_length=32)
    """A hash of the passage, or the item's id."""
    item = models.ForeignKey(Item, models.CASCADE, null=True, related_name="+")
    vector = models.BinaryField()
    """Of length 1, as 16-bit floats."""

    class Meta:
        constraints = [models.UniqueConstraint(fields=["team", "space", "key"], name="embedded_once")]
