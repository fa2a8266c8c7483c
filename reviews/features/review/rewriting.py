"""A reviewer's rewrite of a passage, as their screen shows it."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from agents.fields import Shape
from agents.passages import SOURCE, Region, units
from agents.transcript import Content
from reviews.core.text import places
from reviews.engine.steps import watching
from reviews.engine.workflow import rewrites
from reviews.models import Item, Membership
from reviews.models.review import Rewrite

STOPPED = "The rewrite was stopped."


@dataclass
class OpenRewrite:
    row: Rewrite
    draft: Content
    """As the reviewer has it now. They may have typed since they asked."""
    shape: Shape

    @cached_property
    def text(self) -> str:
        """Of the part that the passage is in."""
        return self.draft.parts.get(self.row.field, "")

    @cached_property
    def region(self) -> Region | None:
        """None when the passage itself has changed."""
        field, passage, was = self.row.field, self.row.passage, self.row.content.parts[self.row.field]
        if self.text == was:
            return Region(*self.row.span, field)
        start = self.text.find(passage)
        is_certain = self.text.count(passage) == was.count(passage) == 1
        return Region(start, start + len(passage), field) if is_certain else None

    @property
    def anchor(self) -> places.Anchor:
        if self.region is None:
            return {"field": self.row.field, "spellings": []}
        return places.anchor(self.region, self.draft.parts)

    @property
    def extent(self) -> str:
        if self.shape.format_of(self.row.field) in SOURCE:
            return "Only these lines change" if "\n" in self.row.passage else "Only this line changes"
        return "Only this sentence changes" if len(units(self.row.passage)) == 1 else "Only this passage changes"


def load(member: Membership, item: Item) -> Rewrite | None:
    return Rewrite.objects.filter(item=item.pk, user=member.user_id).first()


def progress(member: Membership, item: Item) -> dict[str, Any] | None:
    rows = Rewrite.objects.filter(item=item.pk, user=member.user_id).defer("text")
    if (row := rows.first()) is None:
        return None
    if step := rewrites.steps_of(row).first():
        return {"id": row.pk, "text": watching.watch(step).get("text", ""), "state": "writing"}
    # Its step may have ended between the two queries.
    row = rows.first() or row
    if row.replacement is None:
        return {"id": row.pk, "text": "", "state": "failed", "error": row.error or STOPPED}
    return {"id": row.pk, "text": row.replacement, "state": "done"}
