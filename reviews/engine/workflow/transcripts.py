"""An item's stored records as the values that the loop reads."""

from collections.abc import Collection, Iterable, Iterator
from typing import Any

from agents import transcript as values
from agents.background import Background
from agents.recipe import Recipe
from reviews.engine.knowledge.looking_up import Found
from reviews.models import Action, Comment, Critique, Decision, Item, Revision
from reviews.models.review import FindingMark

from . import comment_checks


def transcript_of(
    item: Item, revisions: Collection[Revision] | None = None, *, with_background: bool = True
) -> values.Transcript:
    """`revisions` are all of the item's, for a caller that has read them already."""
    if revisions is None:
        revisions = list(item.revisions.defer("trace"))
    critiques = Critique.objects.standing_by_revision(item) if revisions else {}
    numbers = {revision.pk: revision.number for revision in revisions}
    # One in its undo window counts, so that its redraft can begin.
    may_have_any = item.rejections or item.pending_id
    rejections = list(item.decisions.standing().filter(action=Action.REJECT)) if may_have_any else []
    comments = Comment.objects.by_decision(item) if rejections else {}
    dismissed = _dismissed(rejections) if rejections else set()
    found = Found.of(item) if with_background else None
    return values.Transcript(
        inputs=inputs_of(item),
        drafts=tuple(
            as_draft(each, numbers.get(each.parent_id or 0), _standing(item, critiques[each.pk].values(), dismissed))
            for each in revisions
        ),
        rejections=tuple(
            values.Rejection(
                draft=numbers[decision.result_id],
                latest=decision.latest,
                comments=tuple(comment.value for comment in comments[decision.pk]),
                scoped=decision.scoped,
                locked=decision.locked,
            )
            for decision in rejections
        ),
        usage=item.spending.since(values.Usage(**item.spent_before)) if item.spent_before else item.spending,
        redone_after=item.redone_after,
        background=found.background if found else Background(),
    )


def recipe_for(item: Item, transcript: values.Transcript) -> Recipe:
    """The pinned recipe, and after a rejection the check of its comments."""
    recipe = item.pinned.recipe
    check = comment_checks.critic_for(item.pinned, transcript)
    return recipe.model_copy(update={"critics": (*recipe.critics, check)}) if check else recipe


def inputs_of(item: Item) -> dict[str, Any]:
    return inputs_for(item.pinned.recipe, item.inputs)


def inputs_for(recipe: Recipe, given: dict[str, Any]) -> dict[str, Any]:
    """The inputs as prompts see them: one that they print but the pipeline made optional is empty text."""
    empty = {name: "" for name, needed in recipe.inputs.items() if needed}
    return empty | {name: value for name, value in given.items() if value is not None}


def _dismissed(rejections: list[Decision]) -> set[tuple[int, str, str]]:
    """Findings marked "not a problem" on a rejected draft, which the writer must not be told to fix."""
    rejected = [decision.result_id for decision in rejections]
    marks = FindingMark.objects.filter(revision__in=rejected, verdict="dismissed")
    return set(marks.values_list("revision_id", "critic", "finding"))


def _standing(
    item: Item, critiques: Iterable[Critique], dismissed: set[tuple[int, str, str]]
) -> Iterator[values.Critique]:
    for critique in critiques:
        cleared = item.errors_cleared_at and critique.created_at <= item.errors_cleared_at
        if cleared and critique.outcome == Critique.Outcome.ERROR:
            continue
        value = critique.value
        if dismissed:
            kept = (each for each in value.findings if (critique.revision_id, value.critic, each.id) not in dismissed)
            value = value.model_copy(update={"findings": tuple(kept)})
        yield value


def as_draft(revision: Revision, parent: int | None, critiques: Iterable[values.Critique] = ()) -> values.Draft:
    return values.Draft.model_validate(
        {
            "number": revision.number,
            **dict(revision.content),
            "origin": "human" if revision.origin == Revision.Origin.RESTORED else revision.origin,
            "purpose": revision.purpose,
            "parent": parent,
            "scope": revision.scope,
            "critiques": tuple(critiques),
        }
    )
