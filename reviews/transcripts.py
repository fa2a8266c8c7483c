"""An item's stored records as the values that the loop reads."""

from typing import Any

from agents import transcript as values
from agents.recipe import Recipe

from . import comment_checks
from .models import Action, Critique, Item, Revision
from .models.desk import FindingMark


def transcript_of(item: Item) -> values.Transcript:
    revisions = list(item.revisions.defer("trace").prefetch_related("critiques"))
    numbers = {revision.pk: revision.number for revision in revisions}
    rejections = item.decisions.standing().filter(action=Action.REJECT).prefetch_related("comments")
    dismissed = _dismissed(item) if item.rejections else set()
    return values.Transcript(
        inputs=inputs_of(item),
        drafts=tuple(_draft(item, each, numbers.get(each.parent_id or 0), dismissed) for each in revisions),
        rejections=tuple(
            values.Rejection(
                draft=numbers[decision.result_id],
                latest=decision.latest,
                comments=tuple(values.Comment(text=c.text, quote=c.quote) for c in decision.comments.all()),
            )
            for decision in (rejections if item.rejections else ())
        ),
        # The budget counts what is known to be spent, even when some call had no price.
        usage=item.usage.model_copy(update={"cost": item.known_cost}),
    )


def recipe_for(item: Item, transcript: values.Transcript) -> Recipe:
    """The pinned recipe, and after a rejection the check of its comments."""
    recipe = item.pinned.recipe
    comments = transcript.rejections[-1].comments if transcript.rejections else ()
    check = comment_checks.critic_for(item.pinned, comments)
    return recipe.model_copy(update={"critics": (*recipe.critics, check)}) if check else recipe


def inputs_of(item: Item) -> dict[str, Any]:
    """The inputs as prompts see them: one that they print but the pipeline made optional is empty text."""
    return {name: "" for name, needed in item.pinned.recipe.inputs.items() if needed} | {
        name: value for name, value in item.inputs.items() if value is not None
    }


def _dismissed(item: Item) -> set[tuple[int, str, str]]:
    """Findings marked "not a problem" on a rejected draft, which the writer must not be told to fix."""
    rejected = item.decisions.standing().filter(action=Action.REJECT).values("result")
    marks = FindingMark.objects.filter(revision__in=rejected, verdict="dismissed")
    return set(marks.values_list("revision_id", "critic", "finding"))


def _draft(item: Item, revision: Revision, parent: int | None, dismissed: set[tuple[int, str, str]]) -> values.Draft:
    def without_dismissed(critique: values.Critique) -> values.Critique:
        kept = [each for each in critique.findings if (revision.pk, critique.critic, each.id) not in dismissed]
        return critique.model_copy(update={"findings": tuple(kept)}) if dismissed else critique

    def stands(critique: Critique) -> bool:
        cleared = item.errors_cleared_at and critique.created_at <= item.errors_cleared_at
        return not (cleared and critique.outcome == Critique.Outcome.ERROR)

    return values.Draft.model_validate(
        {
            "number": revision.number,
            "text": revision.text,
            "origin": "human" if revision.origin == Revision.Origin.RESTORED else revision.origin,
            "purpose": revision.purpose,
            "parent": parent,
            "files": revision.files,
            "report": revision.report,
            "critiques": tuple(without_dismissed(c.value) for c in revision.standing_critiques.values() if stands(c)),
        }
    )
