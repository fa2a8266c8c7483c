from collections import defaultdict

from django.db import models
from django.db.models import Exists, F, OuterRef, Q
from django.utils import timezone

from agents import transcript
from agents.fields import LONGEST_NAME
from reviews.core.specs import STAGE_NAME

from .base import Public, Record
from .guests import GuestLink
from .items import Item, Revision
from .teams import User


class Action(models.TextChoices):
    APPROVE = "approve"
    REJECT = "reject"
    DECLINE = "decline"


class DecisionQuerySet(models.QuerySet["Decision"]):
    def standing(self) -> "DecisionQuerySet":
        """Not undone. One in its undo window counts."""
        return self.filter(undo=None)

    def by_people(self) -> "DecisionQuerySet":
        return self.filter(Q(reviewer__isnull=False) | Q(guest__isnull=False))

    def approvals(self) -> "DecisionQuerySet":
        """The approvals that count: by a person, of the shown draft, and since that was last rejected or redone."""
        later = Decision.objects.standing().filter(result=OuterRef("result"), pk__gt=OuterRef("pk"))
        overruled = Exists(later.exclude(action=Action.APPROVE))
        of_shown = Q(result=F("item__shown"), latest__gt=F("item__redone_after"))
        return self.standing().by_people().filter(~overruled, of_shown, action=Action.APPROVE)

    def approvers(self) -> list[User | GuestLink]:
        """Who gave those approvals, in the order they gave them."""
        return [approval.by for approval in self.approvals().with_people() if approval.by]

    def with_people(self) -> "DecisionQuerySet":
        return self.select_related("reviewer", "guest")


class Decision(Public, Record):
    item = models.ForeignKey(Item, models.CASCADE, related_name="decisions")
    reviewer = models.ForeignKey(User, models.PROTECT, null=True, related_name="decisions", db_index=False)
    """None for a guest's decision, and for an automatic one."""
    guest = models.ForeignKey(GuestLink, models.CASCADE, null=True, related_name="decisions")
    confirmed_by_code = models.BooleanField(default=False, db_default=False)
    """The guest entered a code that was sent to their address."""
    stage = models.CharField(max_length=STAGE_NAME, blank=True, default="", db_default="")
    action = models.CharField(max_length=8, choices=Action)
    seen = models.ForeignKey(Revision, models.CASCADE, related_name="decisions")
    result = models.ForeignKey(Revision, models.CASCADE, related_name="+")
    """The revision seen, or the reviewer's edit of it."""
    latest = models.PositiveIntegerField()
    """The number of the item's newest revision at the time."""
    review_seconds = models.FloatField(null=True)
    """How long the reviewer had the draft open, where the page could tell."""
    scoped = models.BooleanField(default=False)
    """A rejection whose redraft may change only the passages that its comments quote, and the fields they name."""
    locked = models.JSONField(default=list)
    """The names of the fields that the reviewer locked against the redraft."""
    effective_at = models.DateTimeField(default=timezone.now)

    objects = DecisionQuerySet.as_manager()

    class Meta:
        ordering = ["id"]
        indexes = [models.Index(fields=["reviewer", "created_at"], name="decision_by_reviewer")]

    @property
    def by(self) -> User | GuestLink | None:
        return self.reviewer or self.guest

    @property
    def email(self) -> str | None:
        return self.by.email if self.by else None


class Undo(Record):
    decision = models.OneToOneField(Decision, models.CASCADE, related_name="undo")
    author = models.ForeignKey(User, models.PROTECT, related_name="+")


class CommentQuerySet(models.QuerySet["Comment"]):
    def by_decision(self, item: Item) -> defaultdict[int, list["Comment"]]:
        """An item's comments, by the id of their decision."""
        found: defaultdict[int, list[Comment]] = defaultdict(list)
        for comment in self.filter(decision__item=item):
            found[comment.decision_id].append(comment)
        return found


class Comment(Record):
    decision = models.ForeignKey(Decision, models.CASCADE, related_name="comments")
    text = models.TextField()
    field = models.CharField(max_length=LONGEST_NAME, blank=True)
    quote = models.TextField(blank=True)
    start = models.PositiveIntegerField(null=True)
    """Where the decision's result, or its field, has the quote, in code points; None when it has no certain place."""
    finding = models.CharField(max_length=80, blank=True)
    """`critic slug:finding id`, when the reviewer adopted a finding."""

    objects = CommentQuerySet.as_manager()

    class Meta:
        ordering = ["id"]

    @property
    def value(self) -> transcript.Comment:
        return transcript.Comment(text=self.text, quote=self.quote, start=self.start, field=self.field)
