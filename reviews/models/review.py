"""What a reviewer leaves on an item short of a decision."""

from typing import NotRequired, TypedDict

from django.db import models
from django.utils import timezone

from agents.fields import LONGEST_NAME
from agents.passages import Span
from agents.transcript import Content

from .items import Item, Revision
from .teams import User


class ItemVisit(models.Model):
    """Which draft of an item a person has had on their screen, and whether they skipped it."""

    item = models.ForeignKey(Item, models.CASCADE, related_name="visits", db_index=False)
    user = models.ForeignKey(User, models.CASCADE, related_name="+", db_index=False)
    revision = models.PositiveIntegerField(default=0)
    """The number of the draft they saw last."""
    previous = models.PositiveIntegerField(default=0)
    """The draft they saw before that one; 0 for none."""
    skipped_at = models.DateTimeField(null=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["item", "user"], name="one_visit_per_person")]
        indexes = [models.Index(fields=["user", "skipped_at"], name="visit_skipped")]


class PassageComment(TypedDict):
    """An unsent comment on a passage or a field, or an adopted finding."""

    text: str
    quote: str
    finding: str
    place: NotRequired[str]
    """Which occurrence of the quote was selected; see `reviews.core.text.places`."""
    field: NotRequired[str]


class UnsentEdit(models.Model):
    """What a person has typed on an item and not yet sent."""

    item = models.ForeignKey(Item, models.CASCADE, related_name="unsent_edits", db_index=False)
    user = models.ForeignKey(User, models.CASCADE, related_name="+")
    text = models.TextField(blank=True)
    """Their edit; empty when there is none."""
    base = models.PositiveIntegerField(default=0)
    """The number of the draft that the edit started from."""
    comment = models.TextField(blank=True)
    """Their comment on the draft as a whole."""
    passage_comments = models.JSONField(default=list)
    """A list of `PassageComment`."""
    locked = models.JSONField(null=True)
    """The names of the fields that they want kept; None until they lock or unlock one."""
    text_page = models.CharField(max_length=40, blank=True)
    """Which of their open pages last changed the edit."""
    comments_page = models.CharField(max_length=40, blank=True)
    """Which last changed the comments."""
    set_aside = models.JSONField(default=list)
    """Texts that were replaced from a page that had never shown them."""

    class Meta:
        constraints = [models.UniqueConstraint(fields=["item", "user"], name="one_unsent_edit_per_person")]

    @property
    def is_empty(self) -> bool:
        return not (self.text or self.comment or self.passage_comments or self.set_aside) and self.locked is None

    @property
    def adopted_findings(self) -> set[str]:
        """The keys of the findings that they have copied into their comments."""
        return {comment["finding"] for comment in self.passage_comments}


class Rewrite(models.Model):
    """New words for a passage, which one person has asked for and not yet accepted or discarded."""

    item = models.ForeignKey(Item, models.CASCADE, related_name="rewrites", db_index=False)
    user = models.ForeignKey(User, models.CASCADE, related_name="+")
    text = models.TextField()
    """The draft as they had it, with their edit."""
    field = models.CharField(max_length=LONGEST_NAME, blank=True)
    """The field that the passage is in, if the draft has fields."""
    start = models.PositiveIntegerField()
    end = models.PositiveIntegerField()
    instruction = models.TextField()
    replacement = models.TextField(null=True)  # noqa: DJ001
    """None until it is written. An empty one deletes the passage."""
    error = models.TextField(blank=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["item", "user"], name="one_rewrite_per_person")]

    @property
    def span(self) -> Span:
        return Span(self.start, self.end)

    @property
    def content(self) -> Content:
        return Content(text=self.text, has_fields=bool(self.field))

    @property
    def passage(self) -> str:
        return self.span.of(self.content.parts[self.field])


class FindingMark(models.Model):
    """What a reviewer says of one finding."""

    class Verdict(models.TextChoices):
        ADOPTED = "adopted"
        DISMISSED = "dismissed", "Not a problem"

    revision = models.ForeignKey(Revision, models.CASCADE, related_name="marks", db_index=False)
    critic = models.CharField(max_length=64)
    finding = models.CharField(max_length=12)
    author = models.ForeignKey(User, models.PROTECT, related_name="+")
    verdict = models.CharField(max_length=10, choices=Verdict)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["id"]
        constraints = [
            models.UniqueConstraint(fields=["revision", "critic", "finding", "author"], name="one_mark_per_person")
        ]

    @property
    def key(self) -> str:
        """The finding as `Comment.finding` names it."""
        return f"{self.critic}:{self.finding}"
