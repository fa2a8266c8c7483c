"""What a reviewer has typed: read from the screen's form, and kept until it is sent."""

import json
from collections.abc import Collection
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple, Self

from django.http import QueryDict

from agents.fields import LONGEST_NAME
from agents.scope import span_of
from agents.transcript import Content
from agents.words import storable, storable_json
from reviews.core.text import places
from reviews.core.values import normalize_newlines
from reviews.engine.workflow.formats import blank_draft
from reviews.models import Action, Comment, Decision, Item, Membership, Revision
from reviews.models.review import PassageComment, UnsentEdit

from . import fields
from .form_values import fingerprint, read_number

MAX_FINDING_KEY = 80
MAX_PAGE = 40
MAX_PLACE = 20
_KEPT_FIELDS = ("text", "base", "text_page", "comment", "passage_comments", "comments_page", "locked", "set_aside")
_PASSAGE_FIELDS = ("passage_comment", "passage_quote", "passage_finding")
_PASSAGE_FIELDS_OF_0_1_0 = ("note_text", "note_quote", "note_finding")
"""A browser may still hold text that it could not send before the upgrade, stored under these names."""


class Known(NamedTuple):
    """What a page knows of the kept text. A person may have the item open in several tabs and on several devices."""

    page: str
    """Tells the page from their others: the time when it was opened."""
    text: str
    """The fingerprint of the edit that it was drawn with, or that it last saved."""
    comments: str
    """The same for the comments."""

    @classmethod
    def read(cls, data: QueryDict) -> Self:
        page = storable(data.get("opened", ""))[:MAX_PAGE]
        return cls(page, data.get("known_text", ""), data.get("known_comments", ""))

    def misses_text(self, edit: UnsentEdit) -> bool:
        # A page knows its own saves even when their answers have not reached it.
        return edit.text_page != self.page and fingerprint(edit.text) not in ("", self.text)

    def misses_comments(self, edit: UnsentEdit) -> bool:
        return edit.comments_page != self.page and fingerprint(comments_as_text(edit)) not in ("", self.comments)


@dataclass
class Typed:
    """A part that the page had no field for is None, and is left as it was kept."""

    known: Known
    text: str | None
    has_fields: bool = False
    """Whether `text` is fields as JSON."""
    edited: bool = False
    """Whether `text` differs from the draft that the page showed."""
    base: int = 0
    """The number of the draft that the edit started from."""
    comment: str | None = None
    passage_comments: list[PassageComment] = field(default_factory=list)

    @classmethod
    def read(cls, item: Item, data: QueryDict) -> Self:
        text = normalize_newlines(data.get("text", "")) if "text" in data else None
        number_on_page = read_number(data, "draft", default=read_number(data, "revision", default=0))
        on_page = _draft(item, number_on_page) if text is not None or "field_name" in data else Content(text="")
        if on_page.has_fields:
            text = fields.read(data, on_page, item.spec.shape).text
        return cls(
            known=Known.read(data),
            text=text,
            has_fields=on_page.has_fields,
            edited=text is not None and text != normalize_newlines(on_page.text),
            base=read_number(data, "base", default=number_on_page),
            comment=normalize_newlines(data.get("comment", "")) if "comment" in data else None,
            passage_comments=_read_passage_comments(data),
        )

    @cached_property
    def edit(self) -> str:
        """As it is kept: empty when there is none."""
        return storable(self.text or "") if self.edited else ""

    def fingerprints(self) -> dict[str, str]:
        """What the page knows once this is saved, by the name of the form's field."""
        known = {}
        if self.text is not None:
            known["known_text"] = fingerprint(self.edit)
        if self.comment is not None:
            known["known_comments"] = fingerprint(comments_as_text(self))
        return known

    def comments(self, extra: str, draft: Content) -> list[Comment]:
        """As unsaved rows: those on passages, the general one, then `extra` unless they have typed the same."""
        rows = [placed(comment, draft) for comment in self.passage_comments]
        rows.append(Comment(text=(self.comment or "").strip()))
        if all(row.text.strip() != extra.strip() for row in rows):
            rows.append(Comment(text=extra.strip()))
        return rows

    def passages_without_comment(self) -> list[PassageComment]:
        return [
            each for each in self.passage_comments if (each["quote"] or "field" in each) and not each["text"].strip()
        ]


def placed(comment: PassageComment, draft: Content) -> Comment:
    """As an unsaved row. A quote that has a certain place is spelt as the draft has it."""
    parts = draft.parts
    field = comment.get("field", "") if comment.get("field") in parts else ""
    row = Comment(text=comment["text"], quote=comment["quote"], finding=comment["finding"], field=field)
    if span := places.find(row.quote, comment.get("place", ""), parts.get(field, "")):
        row.quote, row.start = span.of(parts[field]), span.start
    return row


def comments_as_text(typed: Typed | UnsentEdit) -> str:
    on_passages = [
        f"“{each['quote']}”\n{each['text']}" if each["quote"] else each["text"] for each in typed.passage_comments
    ]
    return storable("\n\n".join(filter(None, [*on_passages, typed.comment])))


def load(member: Membership, item: Item) -> UnsentEdit:
    """Unsaved and empty when they have typed nothing."""
    try:
        return UnsentEdit.objects.get(item=item.pk, user=member.user_id)
    except UnsentEdit.DoesNotExist:
        return UnsentEdit(item_id=item.pk, user_id=member.user_id)


def fits(edit: UnsentEdit, draft: Content) -> bool:
    """Whether the draft's form has controls for the edit. A redo or a submitter may have brought other fields."""
    if not draft.has_fields:
        return True
    try:
        typed = json.loads(edit.text)
    except (ValueError, RecursionError):
        return False
    return isinstance(typed, dict) and typed.keys() == draft.parts.keys()


def fitted(edit: UnsentEdit, draft: Content) -> UnsentEdit:
    """With an edit that does not fit set aside."""
    if edit.text and not fits(edit, draft):
        _set_aside(edit, edit.text)
        edit.text = ""
        store(edit)
    return edit


def carry_over(edit: UnsentEdit, item: Item, draft: Revision) -> None:
    """Move an edit of some fields to a newer draft that left those alone, so that it undoes nobody's change."""
    is_behind = edit.text and draft.has_fields and edit.base != draft.number
    base = item.revisions.filter(number=edit.base, has_fields=True).first() if is_behind else None
    if base is None:
        return
    typed = base.content.edited(edit.text)
    theirs, values = typed.changed_fields(base.content), typed.fields or {}
    if set(theirs).isdisjoint(draft.content.changed_fields(base.content)):
        edit.text, edit.base = draft.content.with_fields({name: values[name] for name in theirs}).text, draft.number
        store(edit)


def keep(member: Membership, item: Item, typed: Typed) -> UnsentEdit:
    """A page never erases what it has not shown: it leaves that alone, or sets it aside for text of its own."""
    edit = load(member, item)
    if typed.text is not None:
        _keep_text(edit, typed)
    if typed.comment is not None:
        _keep_comments(edit, typed)
    store(edit)
    return edit


def discard(member: Membership, item: Item, known: Known) -> None:
    edit = keep(member, item, Typed(known, text="", comment=""))
    if edit.locked is not None:
        edit.locked = None
        store(edit)


def store(edit: UnsentEdit) -> None:
    if edit.is_empty:
        if edit.pk:
            edit.delete()
        return
    # An upsert, because an autosave and a button's request can arrive together.
    values = {name: getattr(edit, name) for name in _KEPT_FIELDS}
    row = UnsentEdit(item_id=edit.item_id, user_id=edit.user_id, **values)
    UnsentEdit.objects.bulk_create([row], update_conflicts=True, unique_fields=["item", "user"], update_fields=values)


def restore_comments(member: Membership, decision: Decision, *, saved_reasons: Collection[str]) -> None:
    """Return the comments of an undone decision to their author's form. A saved reason was a click, and is not."""
    edit = load(member, decision.item)
    general = [edit.comment] if edit.comment else []
    for comment in decision.comments.all():
        if comment.quote or comment.finding or comment.field:
            on_passage = PassageComment(text=comment.text, quote=comment.quote, finding=comment.finding)
            text = decision.result.content.parts.get(comment.field, "")
            if comment.start is not None and (span := span_of(comment.value, text)):
                on_passage["place"] = places.place_of(span, text)
            if comment.field:
                on_passage["field"] = comment.field
            if on_passage not in edit.passage_comments:
                edit.passage_comments.append(on_passage)
        elif comment.text not in (*saved_reasons, *general):
            general.append(comment.text)
    edit.comment = "\n".join(general)
    if decision.action == Action.REJECT and decision.result.has_fields:
        edit.locked = decision.locked
    store(edit)


def _keep_text(edit: UnsentEdit, typed: Typed) -> None:
    if typed.edit == edit.text:
        return
    if typed.known.misses_text(edit):
        if fingerprint(typed.edit) in ("", typed.known.text):
            return
        _set_aside(edit, edit.text)
    edit.text = typed.edit
    edit.base = typed.base
    edit.text_page = typed.known.page


def _keep_comments(edit: UnsentEdit, typed: Typed) -> None:
    if (typed.comment, typed.passage_comments) == (edit.comment, edit.passage_comments):
        return
    if typed.known.misses_comments(edit):
        if fingerprint(comments_as_text(typed)) in ("", typed.known.comments):
            return
        _set_aside(edit, comments_as_text(edit))
    edit.comment = storable(typed.comment or "")
    edit.passage_comments = storable_json(typed.passage_comments)
    edit.comments_page = typed.known.page


def _set_aside(edit: UnsentEdit, text: str) -> None:
    if text not in edit.set_aside:
        edit.set_aside.append(text)


def _draft(item: Item, number: int) -> Content:
    is_shown = item.shown is not None and item.shown.number == number
    draft = item.shown if is_shown else item.revisions.filter(number=number).first()
    return draft.content if draft else blank_draft(item.spec)


def _read_passage_comments(data: QueryDict) -> list[PassageComment]:
    names = _PASSAGE_FIELDS_OF_0_1_0 if "note_text" in data else _PASSAGE_FIELDS
    columns = [data.getlist(name) for name in names]
    comments = [
        PassageComment(
            text=normalize_newlines(text), quote=normalize_newlines(quote), finding=storable(finding)[:MAX_FINDING_KEY]
        )
        for text, quote, finding in zip(*columns, strict=False)
    ]
    for comment, place in zip(comments, data.getlist("passage_place"), strict=False):
        if place:
            comment["place"] = storable(place)[:MAX_PLACE]
    for comment, name in zip(comments, data.getlist("passage_field"), strict=False):
        if name:
            comment["field"] = storable(name)[:LONGEST_NAME]
    return comments
