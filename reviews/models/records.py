"""An item's records and its team's pipelines, each kind read by one compiled query."""

from collections import defaultdict

from django.db.models import QuerySet

from . import Comment, Critique, Decision, Item, Pipeline, Revision, compiled


def item(pk: int, *, locked: bool = False) -> Item:
    """With its team, pipeline and versions."""
    if found := _item(pk, locked=locked):
        return found
    raise Item.DoesNotExist


@compiled.first
def find(team: int, public_id: str) -> QuerySet[Item]:
    return Item.objects.filter(team=team, public_id=public_id).select_related("pipeline", "shown")


@compiled.rows
def pipelines(team: int) -> QuerySet[Pipeline]:
    return Pipeline.objects.filter(team=team)


@compiled.rows
def revisions(item: int) -> QuerySet[Revision]:
    return Revision.objects.filter(item=item)


def revision(item: int, number: int) -> Revision:
    (found,) = _numbered(item, number)
    return found


def revision_by_id(pk: int) -> Revision:
    (found,) = _revision(pk)
    return found


def latest_number(item: int) -> int:
    """0 before the first draft."""
    return (_newest_number(item) or (0,))[0]


def standing_critiques(item: int) -> defaultdict[int, dict[str, Critique]]:
    """`Revision.standing_critiques` of every revision, by its id."""
    found: defaultdict[int, dict[str, Critique]] = defaultdict(dict)
    for critique in _critiques(item):
        found[critique.revision_id][critique.critic] = critique
    return found


@compiled.rows
def decisions(item: int) -> QuerySet[Decision]:
    """Those that were not undone, oldest first."""
    return Decision.objects.standing().filter(item=item).select_related("reviewer", "result")


def comments(item: int) -> defaultdict[int, list[Comment]]:
    """By the id of their decision."""
    found = defaultdict(list)
    for comment in _comments(item):
        found[comment.decision_id].append(comment)
    return found


@compiled.first
def _item(pk: int, *, locked: bool) -> QuerySet[Item]:
    # Join only what an item never changes: after waiting for the lock, PostgreSQL rereads the row but not its joins.
    items = Item.objects.filter(pk=pk).select_related("team", "version", "pipeline__current")
    # A process parses each version's settings once.
    items = items.defer("version__config", "pipeline__current__config")
    return items.select_for_update(of=["self"], no_key=True) if locked else items


@compiled.rows
def _revision(pk: int) -> QuerySet[Revision]:
    return Revision.objects.filter(pk=pk)


@compiled.rows
def _numbered(item: int, number: int) -> QuerySet[Revision]:
    return Revision.objects.filter(item=item, number=number)


@compiled.first
def _newest_number(item: int) -> QuerySet[Revision, tuple[int]]:
    return Revision.objects.filter(item=item).order_by("-number").values_list("number")


@compiled.rows
def _critiques(item: int) -> QuerySet[Critique]:
    return Critique.objects.filter(revision__item=item)


@compiled.rows
def _comments(item: int) -> QuerySet[Comment]:
    return Comment.objects.filter(decision__item=item)
