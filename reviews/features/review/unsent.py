"""What a reviewer has typed: read from the screen's form, and kept until it is sent."""

from dataclasses import dataclass, field
from typing import Self

from django.http import QueryDict

from agents.words import storable, storable_json
from reviews.models import Comment, Decision, Item, Membership
from reviews.models.review import PassageComment, UnsentEdit

from .form_values import normalize_newlines, read_number

MAX_FINDING_KEY = 80
_PASSAGE_FIELDS = ("passage_comment", "passage_quote", "passage_finding")
_PASSAGE_FIELDS_OF_0_1_0 = ("note_text", "note_quote", "note_finding")
"""A browser may still hold text that it could not send before the upgrade, stored under these names."""


@dataclass
class Typed:
    """A part that the page had no field for is None, and is left as it was kept."""

    text: str | None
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
        return cls(
            text=text,
            edited=text is not None and text != _text_of_draft(item, number_on_page),
            base=read_number(data, "base", default=number_on_page),
            comment=normalize_newlines(data.get("comment", "")) if "comment" in data else None,
            passage_comments=_read_passage_comments(data),
        )

    def comments(self, extra: str) -> list[Comment]:
        """As unsaved rows: those on passages, the general one, then `extra`."""
        on_passages = [Comment(**comment) for comment in self.passage_comments]
        general = [Comment(text=text.strip()) for text in (self.comment or "", extra)]
        return on_passages + general


def load(member: Membership, item: Item) -> UnsentEdit:
    """Unsaved and empty when they have typed nothing."""
    try:
        return UnsentEdit.objects.get(item=item.pk, user=member.user_id)
    except UnsentEdit.DoesNotExist:
        return UnsentEdit(item_id=item.pk, user_id=member.user_id)


def keep(member: Membership, item: Item, typed: Typed) -> UnsentEdit:
    edit = load(member, item)
    if typed.text is not None:
        edit.text = storable(typed.text) if typed.edited else ""
        edit.base = typed.base
    if typed.comment is not None:
        edit.comment = storable(typed.comment)
        edit.passage_comments = storable_json(typed.passage_comments)
    store(edit)
    return edit


def store(edit: UnsentEdit) -> None:
    if edit.is_empty:
        if edit.pk:
            edit.delete()
        return
    # An upsert, because an autosave and a button's request can arrive together.
    values = {name: getattr(edit, name) for name in ("text", "base", "comment", "passage_comments")}
    row = UnsentEdit(item_id=edit.item_id, user_id=edit.user_id, **values)
    UnsentEdit.objects.bulk_create([row], update_conflicts=True, unique_fields=["item", "user"], update_fields=values)


def discard(member: Membership, item: Item) -> None:
    UnsentEdit.objects.filter(item=item.pk, user=member.user_id).delete()


def restore_comments(member: Membership, decision: Decision) -> None:
    """Return the comments of an undone decision to their author's form."""
    edit = load(member, decision.item)
    edit.passage_comments = []
    general = []
    for comment in decision.comments.all():
        if comment.quote or comment.finding:
            edit.passage_comments.append(
                PassageComment(text=comment.text, quote=comment.quote, finding=comment.finding)
            )
        else:
            general.append(comment.text)
    edit.comment = "\n".join(general)
    store(edit)


def _text_of_draft(item: Item, number: int) -> str:
    is_shown = item.shown is not None and item.shown.number == number
    draft = item.shown if is_shown else item.revisions.filter(number=number).first()
    return normalize_newlines(draft.text) if draft else ""


def _read_passage_comments(data: QueryDict) -> list[PassageComment]:
    names = _PASSAGE_FIELDS_OF_0_1_0 if "note_text" in data else _PASSAGE_FIELDS
    columns = [data.getlist(name) for name in names]
    return [
        PassageComment(
            text=normalize_newlines(text), quote=normalize_newlines(quote), finding=storable(finding)[:MAX_FINDING_KEY]
        )
        for text, quote, finding in zip(*columns, strict=False)
    ]
