"""A pipeline's labelled drafts, and each as a critic would have been shown it."""

from collections.abc import Collection, Sequence
from itertools import chain, islice
from typing import NamedTuple

from django.db.models import QuerySet

from agents import transcript as values
from agents.background import Background
from agents.critics.base import Case
from agents.schemas import json_object
from reviews.engine.workflow.labels import GOOD, label_of, labelled
from reviews.engine.workflow.transcripts import inputs_of
from reviews.models import Action, Comment, Pipeline, PipelineVersion, Revision
from reviews.models.learning import BlindReview, Example

BLIND, EXAMPLE = "blind", "example"


class Sample(NamedTuple):
    good: bool
    basis: str
    revision: int | None = None
    item: int | None = None
    example: int | None = None


def decided(pipeline: Pipeline, limit: int | None = None) -> list[Sample]:
    """Newest first."""
    # With a join in place of this subquery, SQLite would label every revision before it takes the newest.
    rows = labelled(Revision.objects.filter(item__in=pipeline.items.all())).order_by("-item", "-number")
    found = rows.values_list("label", "pk", "item")[:limit]  # type: ignore[misc]
    return [Sample(label == GOOD, label, revision, item) for label, revision, item in found]


def blind_labels(pipeline: Pipeline) -> QuerySet[BlindReview]:
    """A blind answer labels only a draft that no decision does."""
    answered = BlindReview.objects.filter(revision__item__pipeline=pipeline, answer__in=["good", "bad"])
    return answered.alias(label=label_of("revision")).filter(label=None)


def samples_of(pipeline: Pipeline, limit: int | None = None, *, without_items: Collection[int] = ()) -> list[Sample]:
    """The newest `limit` drafts that people judged here; imported examples fill what room is left."""
    blind = blind_labels(pipeline).values_list("answer", "revision", "revision__item")
    judged = [
        *decided(pipeline, limit and limit + 2 * len(without_items)),
        *(Sample(answer == "good", BLIND, revision, item) for answer, revision, item in blind),
    ]
    kept = sorted((each for each in judged if each.item not in without_items), key=lambda each: -(each.item or 0))
    examples = Example.objects.filter(file__pipeline=pipeline).order_by("-file", "row").values_list("good", "pk")
    return list(islice(chain(kept, (Sample(good, EXAMPLE, example=pk) for good, pk in examples[:limit])), limit))


def earlier_comments(revisions: Sequence[Revision]) -> dict[int, list[Comment]]:
    """By revision, the comments that it was written to answer. No later one, for that would give its label away."""
    comments = Comment.objects.filter(
        decision__item__in={revision.item_id for revision in revisions if revision.number > 1},
        decision__action=Action.REJECT,
        decision__undo=None,
    ).select_related("decision")
    return {
        revision.pk: [
            c for c in comments if c.decision.item_id == revision.item_id and c.decision.latest < revision.number
        ]
        for revision in revisions
    }


def case_of(revision: Revision, comments: Sequence[Comment] = (), background: Background | None = None) -> Case:
    """With the task and references that the draft was written from. It may raise `LastingFault`."""
    asked = tuple(comment.value for comment in comments)
    rejection = values.Rejection(draft=0, latest=0, comments=asked)
    origin = "human" if revision.origin == Revision.Origin.RESTORED else revision.origin
    facts = {name: getattr(revision, name) for name in ("number", "text", "has_fields", "purpose", "files", "report")}
    transcript = values.Transcript(
        inputs=inputs_of(revision.item), rejections=(rejection,), background=background or Background()
    )
    return revision.item.pinned.recipe.case(transcript, values.Draft.model_validate({"origin": origin, **facts}))


def case_of_example(example: Example, version: PipelineVersion) -> Case:
    inputs = {name: "" for name, needed in version.recipe.inputs.items() if needed} | example.inputs
    fields = json_object(example.text) if version.spec.fields else {}
    content = values.Content.of_fields(fields) if fields else values.Content(text=example.text)
    draft = values.Draft(number=1, origin="submitted", **dict(content))
    return version.recipe.case(values.Transcript(inputs=inputs), draft)
