"""After a rejection, its comments become the checklist of a built-in `llm` critic."""

from collections.abc import Sequence

from agents.critics.llm import LlmCritic
from agents.transcript import Comment
from reviews.core.specs import COMMENTS_CRITIC
from reviews.models import PipelineVersion

SLUG = COMMENTS_CRITIC

_PROMPT = (
    "A reviewer rejected the last draft with the comments in the checklist. Judge only whether this draft does what "
    "each comment asks, and report no other finding. As each point's note, copy the passage of the draft that shows "
    "it; where there is none, say what is missing."
)


def critic_for(version: PipelineVersion, comments: Sequence[Comment]) -> LlmCritic | None:
    """None when the pipeline turns the check off, or has no model to ask."""
    spec = version.spec
    judge = next((critic for critic in version.recipe.critics if isinstance(critic, LlmCritic)), None)
    if not (comments and spec.check_comments and (judge or (spec.writer and spec.writer.max_calls()))):
        return None
    return LlmCritic.model_construct(
        slug=SLUG,
        name="Reviewer's comments",
        provider=judge.provider if judge else "",
        model=judge.model if judge else "",
        prompt=_PROMPT,
        # A checklist point is a template, and a comment must stay text.
        checklist=tuple(point(comment.text, comment.quote).replace("{", '{{ "{" }}') for comment in comments),
    )


def point(text: str, quote: str) -> str:
    """How a comment reads in the critique's checklist."""
    return f"On “{quote}”: {text}" if quote else text
