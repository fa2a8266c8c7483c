"""How much of a draft a redraft will change, and how much one did."""

from collections.abc import Sequence
from typing import NamedTuple

from django.utils.text import get_text_list

from agents import transcript
from agents.critics.comments import unchanged_comments
from agents.fields import Shape
from agents.scope import Passage, commented
from agents.transcript import Content
from reviews.core.text import places
from reviews.engine.workflow.transcripts import as_draft
from reviews.models import Decision, Revision
from reviews.models.review import UnsentEdit

from . import unsent


class PlannedScope(NamedTuple):
    extent: str = ""
    """What alone will be redrafted, in words."""
    why_whole: str = ""


class KeptScope(NamedTuple):
    rejected: int
    """The number of the draft that the rest is identical to."""
    extent: str
    """What has changed, in words."""
    anchors: list[places.Anchor]
    """Of the passages that have changed."""
    unchanged: list[transcript.Comment]


def planned(typed: UnsentEdit, draft: Content, shape: Shape) -> PlannedScope:
    """What rejecting with the comments typed so far would do."""
    comments = [unsent.placed(each, draft) for each in typed.passage_comments]
    if typed.comment.strip() or not all(comment.quote or comment.field for comment in comments):
        return PlannedScope(why_whole="since a comment is about all of it")
    if any(not comment.field and comment.start is None for comment in comments):
        return PlannedScope(why_whole="since a quoted passage has no certain place in it")
    passages = commented(draft, [comment.value for comment in comments], shape)
    return PlannedScope(_in_words(passages, shape, one="this passage", several="these {} passages"))


def kept(rejection: Decision, draft: Revision, shape: Shape) -> KeptScope:
    """For a draft that has a scope."""
    rejected, redraft = rejection.result.content, as_draft(draft, None)
    asked = commented(rejected, [comment.value for comment in rejection.comments.all()], shape)
    old, new = rejected.parts, redraft.parts
    pairs = zip(asked, redraft.scope, strict=False)
    changed = [(was, now) for was, now in pairs if was.span.of(old[was.field]) != now.span.of(new[now.field])]
    return KeptScope(
        rejection.result.number,
        _in_words([was for was, _ in changed], shape, one="one passage", several="{} passages"),
        [places.anchor(now, new) for was, now in changed if not was.is_whole_field],
        unchanged_comments(rejected, asked, redraft),
    )


def _in_words(passages: Sequence[Passage], shape: Shape, *, one: str, several: str) -> str:
    wholes = {passage.field for passage in passages if passage.is_whole_field}
    names = [field.title for field in shape.fields if field.name in wholes]
    if count := len(passages) - len(wholes):
        names.append(one if count == 1 else several.format(count))
    return str(get_text_list([*names], "and"))
