"""People without an account, who decide on one item."""

from django.db import models
from django.db.models import Exists, F, OuterRef, Q
from django.utils import timezone

from reviews.core.specs import STAGE_NAME

from .base import Public
from .items import Item, Revision
from .teams import User


class GuestLinkQuerySet(models.QuerySet["GuestLink"]):
    def live(self) -> "GuestLinkQuerySet":
        return self.filter(withdrawn_at=None, expires_at__gt=timezone.now())

    def objecting(self) -> "GuestLinkQuerySet":
        """Their guests have asked for changes to what is shown, and have not been sent a new link since.

        Contents are compared, because a redo or a restored draft shows the same text under a new number.
        """
        newer = GuestLink.objects.filter(item=OuterRef("item"), email=OuterRef("email"), pk__gt=OuterRef("pk"))
        unchanged = Q(objected_to__text=F("item__shown__text"), objected_to__files=F("item__shown__files"))
        return self.filter(~Exists(newer), unchanged)


class GuestLink(Public):
    """Lets its holder read and decide an item while that waits in one stage. Only a hash of its token is stored."""

    item = models.ForeignKey(Item, models.CASCADE, related_name="guest_links")
    stage = models.CharField(max_length=STAGE_NAME)
    email = models.EmailField()
    digest = models.CharField(max_length=64, unique=True)
    sender = models.ForeignKey(User, models.PROTECT, related_name="+")
    message = models.TextField(blank=True)
    sent_for = models.ForeignKey(Revision, models.CASCADE, related_name="+")
    objected_to = models.ForeignKey(Revision, models.CASCADE, null=True, related_name="+")
    """The draft to which the guest last asked for changes."""
    code_digest = models.CharField(max_length=64, blank=True)
    code_sent_at = models.DateTimeField(null=True)
    codes_sent = models.PositiveSmallIntegerField(default=0)
    wrong_codes = models.PositiveSmallIntegerField(default=0)
    created_at = models.DateTimeField(default=timezone.now)
    expires_at = models.DateTimeField()
    withdrawn_at = models.DateTimeField(null=True)

    objects = GuestLinkQuerySet.as_manager()

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return f"{self.email} (guest)"

    @property
    def is_live(self) -> bool:
        return self.withdrawn_at is None and self.expires_at > timezone.now()
