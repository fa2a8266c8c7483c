"""Approved items as examples. Each process keeps an index of a pipeline's, and adds to it before every search.

The index only suggests ids. Each is read from the database again, so an erased or excluded item is never shown.
"""

import threading
from collections.abc import Collection, Iterable
from datetime import datetime, timedelta
from functools import lru_cache

import numpy as np
from django.db.models import Exists, OuterRef, QuerySet

from agents.background import Example, question_in
from agents.critics.comments import point
from agents.recipe import Recipe
from agents.search import Scores, WordIndex, best, with_meaning
from reviews.models import Action, Comment, Decision, Item, Pipeline, PipelineVersion, State
from reviews.models.knowledge import ExampleMark

from .meaning import Embedder, cosines

MOST = 100_000
"""A pipeline's newest approved items are searched by words, and fewer of them by meaning."""
MOST_BY_MEANING = 10_000
LATE_COMMIT = timedelta(seconds=30)
SPARE = 20
"""Further matches, for those that turn out to be erased, excluded or repeats."""


def approved_by_people(pipeline: Pipeline | int) -> QuerySet[Item]:
    by_people = Decision.objects.standing().by_people().filter(item=OuterRef("pk"), action=Action.APPROVE)
    return Item.objects.filter(
        Exists(by_people.filter(result=OuterRef("shown"))), pipeline=pipeline, state=State.APPROVED
    )


def examples_from(items: Iterable[Item], recipe: Recipe) -> dict[int, Example]:
    """By each item's id. An input that its version or this recipe keeps from the writer is left out."""
    items = list(items)
    standing = Decision.objects.standing().filter(item__in=[item for item in items if item.rejections])
    comments = list(Comment.objects.filter(decision__in=standing).select_related("decision"))
    return {
        item.pk: Example(
            inputs=recipe.for_writer(item.pinned.recipe.for_writer(item.inputs)),
            comments=tuple(point(each.value) for each in comments if each.decision.item_id == item.pk),
            approved=item.shown.content.labelled_text,
        )
        for item in items
        if item.shown
    }


def with_text(items: QuerySet[Item]) -> QuerySet[Item]:
    return items.select_related("shown", "version").defer("version__config", "shown__trace", "metadata")


def mark(item: Item, pinned: bool | None) -> None:
    """Pin or exclude it, or with None neither."""
    ExampleMark.objects.filter(item=item).delete()
    if pinned is not None:
        ExampleMark.objects.bulk_create([ExampleMark(item=item, pinned=pinned)], ignore_conflicts=True)


def not_excluded(items: QuerySet[Item], ids: Collection[int]) -> set[int]:
    return set(items.filter(pk__in=ids).exclude(example_mark__pinned=False).values_list("pk", flat=True))


class ExampleIndex:
    def __init__(self, pipeline: int) -> None:
        self.approved = approved_by_people(pipeline)
        self._lock = threading.Lock()
        self._start()

    def _start(self) -> None:
        self.ids: list[int] = []
        self._places: dict[int, int] = {}
        self._words = WordIndex()
        self._until: datetime | None = None
        self._start_vectors("")

    def _start_vectors(self, space: str) -> None:
        self._space = space
        self._vectors: Scores = np.empty((0, 0), np.float32)
        self._rows: list[int] = []
        """For each row of `_vectors` that is in use, its item's place in `ids`."""
        self._lacking: set[int] = set()
        self._asked_up_to = max(0, len(self.ids) - MOST_BY_MEANING)

    def catch_up(self, embedder: Embedder | None) -> None:
        with self._lock:
            if len(self.ids) > MOST * 1.2:
                self._start()
            self._add_approved()
            if embedder:
                self._add_vectors(embedder)

    def unembedded(self, limit: int) -> dict[str, str]:
        """What the newest of the items that lack a vector asked, by their keys."""
        with self._lock:
            wanted = sorted(self._lacking, reverse=True)[:limit]
            found = {str(pk): question for pk, question in _questions(self.approved.filter(pk__in=wanted))}
            self._lacking -= {pk for pk in wanted if str(pk) not in found}
            return found

    @property
    def lacking(self) -> int:
        return len(self._lacking)

    def ranked(self, question: str, asked: Scores | None, limit: int) -> list[int]:
        with self._lock:
            scores = self._words.scores(question)
            if asked is not None and self._rows:
                meaning = np.zeros_like(scores)
                meaning[self._rows] = cosines(self._vectors[: len(self._rows)], asked)
                scores = with_meaning(scores, meaning)
            return [self.ids[place] for place in best(scores, limit)]

    def _add_approved(self) -> None:
        recent = self.approved.filter(closed_at__gte=self._until - LATE_COMMIT) if self._until else self.approved
        rows = recent.order_by("-closed_at").values_list("pk", "closed_at")[:MOST]
        new = [(pk, closed_at) for pk, closed_at in rows if pk not in self._places][::-1]
        for start in range(0, len(new), 900):
            ids = [pk for pk, _ in new[start : start + 900]]
            questions = dict(_questions(Item.objects.filter(pk__in=ids)))
            for pk in ids:
                self._places[pk] = len(self.ids)
                self.ids.append(pk)
                self._words.add(questions.get(pk, ""))
        if new:
            self._until = max(filter(None, [self._until, new[-1][1]]))

    def _add_vectors(self, embedder: Embedder) -> None:
        if embedder.space != self._space or len(self._rows) > 2 * MOST_BY_MEANING:
            self._start_vectors(embedder.space)
        self._lacking.update(self.ids[self._asked_up_to :])
        self._asked_up_to = len(self.ids)
        found = embedder.stored(list(map(str, self._lacking)))
        for key, vector in found.items():
            if len(self._rows) == len(self._vectors):
                self._vectors = np.resize(self._vectors, (len(self._rows) + max(len(found), 256), len(vector)))
            if len(vector) == self._vectors.shape[1]:
                self._vectors[len(self._rows)] = vector
                self._rows.append(self._places[int(key)])
            self._lacking.discard(int(key))


@lru_cache(maxsize=16)
def index_of(team: str, pipeline: int) -> ExampleIndex:
    """The team's public id is in the key because a rolled-back id can be used again."""
    return ExampleIndex(pipeline)


def choose(allowed: QuerySet[Item], ranked: Collection[int], recipe: Recipe, limit: int) -> dict[int, Example]:
    """Pinned ones, then the most similar. Of several with the same inputs and text, one is enough."""
    pins = ExampleMark.objects.filter(pinned=True).values("item")
    pinned = list(allowed.filter(pk__in=pins).order_by("-pk").values_list("pk", flat=True)[:limit])
    usable = not_excluded(allowed, ranked)
    order = list(dict.fromkeys([*pinned, *(pk for pk in ranked if pk in usable)]))[: 2 * limit]
    found = examples_from(with_text(Item.objects.filter(pk__in=order)), recipe)
    distinct: dict[str, int] = {}
    for pk in filter(found.__contains__, order):
        distinct.setdefault(found[pk].quoted, pk)
    return {pk: found[pk] for pk in list(distinct.values())[:limit]}


def _questions(items: QuerySet[Item]) -> Iterable[tuple[int, str]]:
    rows = list(items.values_list("pk", "version", "inputs"))
    versions = PipelineVersion.objects.defer("config").in_bulk({version for _, version, _ in rows})
    return [(pk, question_in(versions[version].recipe.for_writer(inputs))) for pk, version, inputs in rows]
