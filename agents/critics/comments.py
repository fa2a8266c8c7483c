"""After a rejection, its comments become the checklist of a built-in critic."""

from typing import Any

from ..context import Context
from ..prompts import about
from ..references import References
from ..scope import Passage
from ..templates import literal
from ..transcript import Comment, Content, Critique, Draft, Finding
from .base import Case
from .llm import LlmCritic, not_met

UNCHANGED = "The passage came back unchanged."

_PROMPT = (
    "A reviewer rejected the last draft with the comments in the checklist. Judge only whether this draft does what "
    "each comment asks, and report no other finding. As each point's note, copy the passage of the draft that shows "
    "it; where there is none, say what is missing."
)


class CommentsCritic(LlmCritic):
    prompt: str = _PROMPT
    comments: tuple[Comment, ...]
    rejected: Content
    """The draft that they are about."""
    scope: tuple[Passage, ...] = ()

    def check(self, case: Case, context: Context) -> Critique:
        """A comment whose passage is unchanged is not followed, and no model is asked about it."""
        unchanged = unchanged_comments(self.rejected, self.scope, case.draft)
        # A checklist point is a template, and a comment must stay text.
        open_points = tuple(literal(point(each)) for each in self.comments if each not in unchanged)
        critique = self.critique(())
        if open_points:
            alone = case.model_copy(update={"references": References()})
            critique = LlmCritic.check(self.model_copy(update={"checklist": open_points}), alone, context)
        if critique.outcome == "error":
            return critique
        answers: list[dict[str, Any]] = [{"point": point(each), "met": False, "note": UNCHANGED} for each in unchanged]
        findings = [*critique.findings, *(not_met(each["point"], UNCHANGED) for each in answers)]
        evidence = critique.evidence | {"checklist": [*critique.evidence.get("checklist", ()), *answers]}
        placed = [self._placed(finding, case.draft) for finding in findings]
        return self.critique(placed, weakest_point=critique.weakest_point, evidence=evidence)

    def _language(self, case: Case) -> str:
        return case.language or "the language of the comments"

    def _placed(self, finding: Finding, draft: Draft) -> Finding:
        """An unmet comment names its field and quotes its passage, so that the writer is asked for that again."""
        unmet = [each for each in self.comments if finding.problem.startswith(not_met(point(each), "").problem)]
        for passage, region in zip(self.scope, draft.scope, strict=False):
            if not passage.is_whole_field and any(each in unmet for each in passage.comments):
                quote = region.span.of(draft.parts[region.field]).strip()
                return finding.model_copy(update={"quote": quote, "field": region.field})
        return finding.model_copy(update={"field": unmet[0].field}) if unmet else finding


def unchanged_comments(rejected: Content, scope: tuple[Passage, ...], draft: Draft) -> list[Comment]:
    old, new = rejected.parts, draft.parts
    pairs = zip(scope, draft.scope, strict=False)
    same = (was for was, now in pairs if was.span.of(old[was.field]) == now.span.of(new[now.field]))
    return [comment for passage in same for comment in passage.comments]


def point(comment: Comment) -> str:
    """How a comment reads in the checklist."""
    return f"{about(comment.field, comment.quote)}{comment.text}".strip()
