"""What people say to each other about an item. No model, webhook, API key or guest reads it."""

from django.db import models
from django.utils import timezone

from agents.fields import LONGEST_NAME

from .base import Public
from .guests import GuestLink
from .items import Item
from .teams import User


class Note(Public):
    item = models.ForeignKey(Item, models.CASCADE, related_name="notes")
    parent = models.ForeignKey("self", models.CASCADE, null=True, related_name="+")
    """The first note of the thread that it answers."""
    author = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    guest = models.ForeignKey(GuestLink, models.CASCADE, null=True, related_name="+")
    """In place of an author, for a change that a guest asked for."""
    text = models.TextField()
    field = models.CharField(max_length=LONGEST_NAME, blank=True)
    quote = models.TextField(blank=True)
    unread_by = models.ManyToManyField(User, related_name="+")
    """Those whom it mentions or answers, until they open the item."""
    resolved_by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["id"]

    @property
    def by(self) -> User | GuestLink | None:
        return self.author or self.guest
