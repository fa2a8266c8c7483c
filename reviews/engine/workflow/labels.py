"""What people's decisions say of each revision.

A revision is good when it was approved unedited, and bad when it was rejected, declined or edited. Of several
decisions on one revision the last counts. Automatic and undone decisions, and those in their undo window, say nothing.
"""

from django.db import models
from django.db.models import Case, Exists, F, OuterRef, QuerySet, Subquery, Value, When

from reviews.models import Action, Decision, Item, Revision


class Label(models.TextChoices):
    APPROVED = "approved", "Approved unedited"
    EDITED = "edited"
    REJECTED = "rejected"
    DECLINED = "declined"


GOOD = Label.APPROVED
BAD = (Label.EDITED, Label.REJECTED, Label.DECLINED)


def counted() -> QuerySet[Decision]:
    """People's decisions that have taken effect, each with the `label` that it gives to the revision `seen`."""
    label = Case(
        When(action=Action.REJECT, then=Value(Label.REJECTED.value)),
        When(action=Action.DECLINE, then=Value(Label.DECLINED.value)),
        When(result=F("seen"), then=Value(Label.APPROVED.value)),
        default=Value(Label.EDITED.value),
    )
    pending = Item.objects.filter(pending__isnull=False).values("pending")
    return Decision.objects.standing().by_people().exclude(pk__in=pending).annotate(label=label)


def label_of(revision: str = "pk") -> Case:
    """The `Label` of a revision, or null, as an expression. `revision` is the path to it from the query's model.

    For example `Critique.objects.annotate(label=label_of("revision"))`.
    """
    last = counted().filter(seen=OuterRef(revision)).order_by("-id").values("label")[:1]  # type: ignore[misc]
    # An edit can be saved first and decided on later. That decision names the edit, and not the draft it replaced.
    on_edits = counted().filter(item=OuterRef("item"), seen__origin=Revision.Origin.HUMAN, seen__gte=OuterRef("pk"))
    # By item too: where few revisions have a parent, SQLite's statistics make it pass over that index and scan.
    siblings = Revision.objects.filter(item=OuterRef("item" if revision == "pk" else f"{revision}__item"))
    edits = siblings.filter(Exists(on_edits), parent=OuterRef(revision), origin=Revision.Origin.HUMAN)
    return Case(When(Exists(edits), then=Value(Label.EDITED.value)), default=Subquery(last))


def labelled(revisions: QuerySet[Revision]) -> QuerySet[Revision]:
    """Those of `revisions` that have a label, each with it as `label`."""
    return revisions.annotate(label=label_of()).filter(label__isnull=False)
