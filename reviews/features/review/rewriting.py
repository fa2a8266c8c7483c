"""A reviewer's rewrite of a passage, as their screen shows it."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from agents.passages import SOURCE, Span, units
from agents.reading import Format
from reviews.core.text import places
from reviews.engine.steps import watching
from reviews.engine.workflow import rewrites
from reviews.models import Item, Membership
from reviews.models.review import Rewrite

STOPPED = "The rewrite was stopped."


@dataclass
class OpenRewrite:
    row: Rewrite
    text: str
    """The reviewer's text as it is now. They may have typed since they asked."""
    format: Format

    @cached_property
    def span(self) -> Span | None:
        """None when the passage itself has changed."""
        row = self.row
        if self.text == row.text:
            return row.span
        start = self.text.find(row.passage)
        is_certain = self.text.count(row.passage) == row.text.count(row.passage) == 1
        return Span(start, start + len(row.passage)) if is_certain else None

    @property
    def places(self) -> list[places.Place]:
        return places.describe(self.span, self.text) if self.span else []

    @property
    def extent(self) -> str:
        if self.format in SOURCE:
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
