"""The comments of earlier decisions, and whether the draft on the screen meets them."""

from collections.abc import Collection
from typing import Any, NamedTuple

from agents import transcript
from agents.critics.comments import UNCHANGED, point
from reviews.engine.workflow import comment_checks
from reviews.models import Comment, Decision

from .checks import Check

Answer = dict[str, Any]
"""What the check of comments says of one: `met`, and a `note`."""


class SentComments(NamedTuple):
    decision: Decision
    comments: list[tuple[Comment, Answer | None]]
    answered: bool
    """Whether the draft on the screen was written in answer to these comments."""


def sent_comments(
    decisions: list[Decision],
    checks: list[Check],
    *,
    answered: Decision | None,
    unchanged: Collection[transcript.Comment],
) -> list[SentComments]:
    """One for each decision that has comments, newest first."""
    answers = _answers(checks) | {point(comment): {"met": False, "note": UNCHANGED} for comment in unchanged}
    sent = []
    for decision in reversed(decisions):
        comments = [(comment, answers.get(point(comment.value))) for comment in decision.comments.all()]
        if comments:
            sent.append(SentComments(decision, comments, answered=decision == answered))
    return sent


def _answers(checks: list[Check]) -> dict[str, Answer]:
    critique = next((check.critique for check in checks if check.slug == comment_checks.SLUG), None)
    if critique is None or critique.outcome == "error":
        return {}
    return {answer["point"].strip(): answer for answer in critique.evidence.get("checklist", ())}
