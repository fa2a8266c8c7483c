from django.db import models
from django.utils import timezone

from .base import Public
from .items import Item
from .teams import Team, User


class Trial(Public):
    """A run that changes no item: an editor's "Try it", or the test of a provider. It is kept for a day."""

    team = models.ForeignKey(Team, models.CASCADE, related_name="trials")
    author = models.ForeignKey(User, models.CASCADE, related_name="+")
    item = models.ForeignKey(Item, models.CASCADE, null=True, related_name="+")
    """The item whose draft is tried, if any."""
    kind = models.CharField(max_length=16)
    request = models.JSONField()
    result = models.JSONField(null=True)
    """None until it has run."""
    waiting = models.TextField(blank=True)
    """Why it has not run yet."""
    created_at = models.DateTimeField(default=timezone.now)
