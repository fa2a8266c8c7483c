from django.db import models
from django.db.models import Q
from django.utils import timezone

from .base import Public
from .teams import Role, Team, User


class InvitationQuerySet(models.QuerySet["Invitation"]):
    def unanswered(self) -> "InvitationQuerySet":
        return self.filter(closed_at=None)

    def usable(self) -> "InvitationQuerySet":
        return self.unanswered().filter(expires_at__gt=timezone.now())


class Invitation(Public):
    """A place in a team, held for one address. Only a hash of its link's secret is stored."""

    team = models.ForeignKey(Team, models.CASCADE, related_name="invitations")
    email = models.EmailField()
    role = models.CharField(max_length=16, choices=Role)
    inviter = models.ForeignKey(User, models.PROTECT, related_name="+")
    digest = models.CharField(max_length=64, unique=True)
    created_at = models.DateTimeField(default=timezone.now)
    expires_at = models.DateTimeField()
    closed_at = models.DateTimeField(null=True)
    """When it was accepted, withdrawn or replaced."""

    objects = InvitationQuerySet.as_manager()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["team", "email"], condition=Q(closed_at=None), name="one_open_invitation")
        ]

    @property
    def expired(self) -> bool:
        return self.expires_at <= timezone.now()
