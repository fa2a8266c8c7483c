"""What a reviewer has typed: read from the screen's form, and kept until it is sent."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from django.db.models import QuerySet
from django.http import QueryDict

from agents.words import storable, storable_json
from reviews.core.errors import Invalid
from reviews.models import Comment, Decision, Item, Membership, compiled
from reviews.models.desk import Scratch


def lines(text: str) -> str:
    """With the line ends that a text area holds. A form sends them as CRLF, whatever the draft had."""
    return re.sub(r"\r\n?", "\n", text)


def number(data: Mapping[str, Any], name: str, default: int | None = None) -> int:
    value = data.get(name, "")
    if value.isascii() and value.isdecimal() and len(value) <= 9:
        return int(value)
    if default is None:
        raise Invalid("The page did not say which draft you mean. Reload it.", field=name)
    return default


@dataclass
class Typed:
    """A part that the page had no field for is None, and is left as it was kept."""

    text: str | None
    edited: bool
    base: int
    comment: str | None
    notes: list[dict[str, str]]

    @classmethod
    def read(cls, item: Item, data: QueryDict) -> "Typed":
        text = lines(data.get("text", "")) if "text" in data else None
        drawn = number(data, "draft", number(data, "revision", 0))
        shown = item.shown if item.shown and item.shown.number == drawn else item.revisions.filter(number=drawn).first()
        columns = (data.getlist(f"note_{name}") for name in ("text", "quote", "finding"))
        return cls(
            text=text,
            edited=text is not None and text != (lines(shown.text) if shown else ""),
            base=number(data, "base", drawn),
            comment=lines(data.get("comment", "")) if "comment" in data else None,
            notes=[
                {"text": lines(note), "quote": lines(quote), "finding": storable(finding)[:80]}
                for note, quote, finding in zip(*columns, strict=False)
            ],
        )

    def comments(self, *more: str) -> list[Comment]:
        general = [Comment(text=text.strip()) for text in (self.comment or "", *more)]
        return [*(Comment(**note) for note in self.notes), *general]


def scratch_of(member: Membership, item: Item) -> Scratch:
    """Unsaved and empty when they have typed nothing."""
    return _stored(item.pk, member.user_id) or Scratch(item=item, user=member.user)


def keep(member: Membership, item: Item, typed: Typed) -> Scratch:
    scratch = scratch_of(member, item)
    if typed.text is not None:
        scratch.text, scratch.base = storable(typed.text) if typed.edited else "", typed.base
    if typed.comment is not None:
        scratch.comment, scratch.notes = storable(typed.comment), storable_json(typed.notes)
    store(scratch)
    return scratch


def store(scratch: Scratch) -> None:
    if not scratch.is_empty:
        # One statement, since an autosave and a button's request can arrive together.
        fields = {name: getattr(scratch, name) for name in ("text", "base", "comment", "notes")}
        row = Scratch(item_id=scratch.item_id, user_id=scratch.user_id, **fields)
        Scratch.objects.bulk_create(
            [row], update_conflicts=True, unique_fields=["item", "user"], update_fields=[*fields]
        )
    elif scratch.pk:
        scratch.delete()


def discard(member: Membership, item: Item) -> None:
    _discard(item.pk, member.user_id)


def hand_back(member: Membership, decision: Decision) -> None:
    """Return the comments of an undone decision to their author's form."""
    scratch, comments = scratch_of(member, decision.item), list(decision.comments.all())
    scratch.notes = [{"text": c.text, "quote": c.quote, "finding": c.finding} for c in comments if c.quote or c.finding]
    scratch.comment = "\n".join(c.text for c in comments if not (c.quote or c.finding))
    store(scratch)


def _own(item: int, user: int) -> QuerySet[Scratch]:
    return Scratch.objects.filter(item=item, user=user)


_stored, _discard = compiled.first(_own), compiled.delete(_own)
