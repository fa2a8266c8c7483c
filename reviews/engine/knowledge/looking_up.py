"""One search for an item: its passages and its examples, by meaning where that can be had, and otherwise by words."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from django.db.models import Q

from agents.background import Background, Example
from agents.faults import Fault, LastingFault
from agents.recipe import Recipe
from agents.references import Document, References, quote_whole
from agents.search import Scores, with_meaning
from reviews.core.specs import PipelineSpec
from reviews.engine.providers.calls import Calls, cause_of
from reviews.engine.steps.connections import release_connection
from reviews.engine.steps.job import Hold
from reviews.models import Item, Pipeline
from reviews.models.knowledge import Lookup
from reviews.models.pipelines import providers_of

from . import examples, indexing, passages
from .meaning import BATCH, Embedder, cosines, space_of

SMALL_CONTEXT = 4096
"""Assumed of a server that cuts long prompts, when its context size is not set."""


@dataclass
class Found:
    passages: tuple[Document, ...] = ()
    examples: dict[int, Example] = field(default_factory=dict)
    """By their items' ids."""
    budget: int | None = None
    by_meaning: bool = False
    fallback: str = ""
    erased_examples: int = 0

    @property
    def background(self) -> Background:
        return Background(
            passages=self.passages,
            examples=tuple(self.examples.values()),
            budget=self.budget,
            erased_examples=self.erased_examples,
        )

    @classmethod
    def of(cls, item: Item) -> "Found | None":
        """What was stored for it."""
        lookup = stored_for(item)
        if lookup is None:
            return None
        shown = list(examples.with_text(lookup.examples.order_by("pk"))) if lookup.shown_examples else []
        return cls(
            tuple(map(Document.model_validate, lookup.passages)),
            examples.examples_from(shown, item.pinned.recipe),
            lookup.budget,
            lookup.by_meaning,
            lookup.fallback,
            lookup.shown_examples - len(shown),
        )

    def save(self, item: Item) -> None:
        lookup = Lookup.objects.create(
            item=item,
            passages=[passage.model_dump() for passage in self.passages],
            budget=self.budget,
            by_meaning=self.by_meaning,
            fallback=self.fallback,
            shown_examples=len(self.examples),
        )
        lookup.examples.add(*Item.objects.filter(pk__in=self.examples).values_list("pk", flat=True))

    def examples_to_show(self) -> tuple[Example, ...]:
        """Without those that have been erased or excluded since. Drafts are still checked for copies of all."""
        if not self.examples:
            return ()
        usable = examples.not_excluded(Item.objects.all(), self.examples)
        release_connection()
        return tuple(example for item_id, example in self.examples.items() if item_id in usable)

    def log_apart(self, calls: Calls, recipe: Recipe) -> None:
        """Name the parts of the coming prompts that are not this item's own, so that the log stores each once."""
        references = recipe.references_within(self.budget)
        for whole in references.parts() if references.documents else ():
            calls.parts.expect(quote_whole(whole))
        for item_id, example in self.examples.items():
            calls.parts.expect(example.quoted, item_id=item_id, shortest=1)


def references_found(item: Item) -> Background:
    """What its writer and critics were given, without the examples, which are other items' text."""
    lookup = stored_for(item) if item.spec.references or item.spec.team_references else None
    return Background(passages=lookup.passages, budget=lookup.budget) if lookup else Background()


def stored_for(item: Item) -> Lookup | None:
    return Lookup.objects.filter(item=item).first() if is_needed(item.spec) else None


def is_needed(spec: PipelineSpec) -> bool:
    return bool(spec.references or spec.team_references or spec.examples)


def budget_within(calls: Calls, slugs: Iterable[str]) -> int | None:
    """Whole references take at most a third of the smallest context among these providers."""
    specs = [provider.spec for provider in map(calls.providers.get, slugs) if provider and provider.spec]
    sizes = [spec.context_size or (SMALL_CONTEXT if spec.quirks.cuts_prompts else 0) for spec in specs]
    return min((max(200, size // 3) for size in sizes if size), default=None)


@dataclass
class Search:
    calls: Calls
    spec: PipelineSpec
    recipe: Recipe
    pipeline: Pipeline | None
    """None for one that is not saved yet, and so has no examples."""

    def for_inputs(self, inputs: dict[str, Any], item: Item | None = None, *, with_examples: bool = True) -> Found:
        """Neither the `item` itself is an example, nor its thread, nor anything that was approved after it."""
        if not is_needed(self.spec):
            return Found()
        return self.for_question(self.recipe.question(inputs), item, with_examples=with_examples)

    def for_question(self, question: str, item: Item | None = None, *, with_examples: bool = True) -> Found:
        found = Found(budget=budget_within(self.calls, providers_of(self.spec, self.recipe)))
        references = self.recipe.references_within(found.budget)
        index = self._example_index() if with_examples else None
        provider = self.calls.providers.get(self.spec.provider)
        embedder = Embedder(self.calls, provider) if provider and space_of(provider) else None
        if index:
            index.catch_up(embedder)
        if embedder and (index or not references.fit):
            try:
                asked, matrix = self._vectors(embedder, references, index, question)
                self._find(found, references, index, question, item, asked, matrix)
                found.by_meaning = True
            except (Fault, Hold) as setback:
                found.fallback = cause_of(setback)
        if not found.by_meaning:
            self._find(found, references, index, question, item)
        release_connection()
        return found

    def _example_index(self) -> examples.ExampleIndex | None:
        if not (self.pipeline and self.recipe.shows_examples):
            return None
        return examples.index_of(self.calls.team.public_id, self.pipeline.pk)

    def _vectors(
        self, embedder: Embedder, references: References, index: examples.ExampleIndex | None, question: str
    ) -> tuple[Scores, Scores | None]:
        """The question's vector, and a row for each passage. A few missing ones are made now, and many by a job."""
        asked = embedder.embed([question])[0]
        if index and self.calls.item:
            embedder.store({str(self.calls.item.pk): asked}, of_items=True)
        team = self.calls.team.public_id
        passage_vectors = None if references.fit else passages.vectors_of(references.corpus, team, embedder.space)
        if passage_vectors:
            passage_vectors.catch_up(embedder)
            embedder.add(passage_vectors.missing)
            passage_vectors.catch_up(embedder)
        if index and index.lacking:
            embedder.add(index.unembedded(BATCH), of_items=True)
            index.catch_up(embedder)
        if (passage_vectors and passage_vectors.missing) or (index and index.lacking):
            if self.pipeline:
                indexing.begin(self.pipeline)
            raise LastingFault("Not everything has been indexed by meaning yet.")
        return asked, passage_vectors.matrix if passage_vectors else None

    def _find(
        self,
        found: Found,
        references: References,
        index: examples.ExampleIndex | None,
        question: str,
        item: Item | None,
        asked: Scores | None = None,
        matrix: Scores | None = None,
    ) -> None:
        if not references.fit:
            scores = references.corpus.index.scores(question)
            if asked is not None and matrix is not None:
                scores = with_meaning(scores, cosines(matrix, asked))
            found.passages = references.best_of(scores)
        if index:
            allowed = index.approved
            if item:
                allowed = allowed.exclude(Q(thread=item.thread) if item.thread else Q(pk=item.pk))
                allowed = allowed.filter(closed_at__lt=item.closed_at) if item.closed_at else allowed
            ranked = index.ranked(question, asked, self.spec.examples + examples.SPARE)
            found.examples = examples.choose(allowed, ranked, self.recipe, self.spec.examples)
