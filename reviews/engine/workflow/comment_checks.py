"""Whether, and by which model, a redraft is checked against the comments that asked for it."""

from agents.critics.comments import CommentsCritic
from agents.critics.llm import LlmCritic
from agents.scope import asked_for
from agents.transcript import Transcript
from reviews.core.specs import COMMENTS_CRITIC
from reviews.models import PipelineVersion

SLUG = COMMENTS_CRITIC


def critic_for(version: PipelineVersion, transcript: Transcript) -> CommentsCritic | None:
    """None before a rejection, and when the pipeline turns the check off or has no model to ask."""
    spec, judge = version.spec, judge_of(version)
    rejection = transcript.rejections[-1] if transcript.rejections else None
    has_model = judge or spec.writer_asks_model
    if not (rejection and rejection.comments and spec.check_comments and has_model):
        return None
    return CommentsCritic.model_construct(
        slug=SLUG,
        name="Reviewer's comments",
        provider=judge.provider if judge else "",
        model=judge.model if judge else "",
        comments=rejection.comments,
        rejected=transcript.draft(rejection.draft).content,
        scope=asked_for(transcript, spec.shape),
    )


def judge_of(version: PipelineVersion) -> LlmCritic | None:
    return next((critic for critic in version.recipe.critics if isinstance(critic, LlmCritic)), None)
