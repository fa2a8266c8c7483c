"""How much of a draft a redraft will change, and how much one did."""

from typing import NamedTuple

from agents import transcript
from agents.critics.comments import unchanged_comments
from agents.passages import Span
from agents.reading import Format
from agents.scope import commented
from reviews.core.text import places
from reviews.engine.workflow.transcripts import as_draft
from reviews.models import Decision, Revision
from reviews.models.review import UnsentEdit

from . import unsent


class PlannedScope(NamedTuple):
    passages: int = 0
    why_whole: str = ""


class KeptScope(NamedTuple):
    rejected: int
    """The number of the draft that the rest is identical to."""
    places: list[list[places.Place]]
    """Of the passages that have changed."""
    unchanged: list[transcript.Comment]


def planned(typed: UnsentEdit, text: str, format: Format) -> PlannedScope:
    """What rejecting with the comments typed so far would do."""
    comments = [unsent.placed(each, text) for each in typed.passage_comments]
    if typed.comment.strip() or not all(comment.quote for comment in comments):
        return PlannedScope(why_whole="since a comment is about all of it")
    if any(comment.start is None for comment in comments):
        return PlannedScope(why_whole="since a quoted passage has no certain place in it")
    return PlannedScope(len(commented(text, [comment.value for comment in comments], format)) if comments else 0)


def kept(rejection: Decision, draft: Revision, format: Format) -> KeptScope:
    """For a draft that has a scope."""
    rejected = rejection.result
    asked = commented(rejected.text, [comment.value for comment in rejection.comments.all()], format)
    pairs = zip(asked, (Span(*each) for each in draft.scope), strict=False)
    changed = [now for was, now in pairs if was.span.of(rejected.text) != now.of(draft.text)]
    unchanged = unchanged_comments(rejected.text, asked, as_draft(draft, None))
    return KeptScope(rejected.number, [places.describe(span, draft.text) for span in changed], unchanged)
