"""What a reviewer asked for with a button of the review screen, and what came of it."""

from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property
from typing import Literal, NamedTuple

from agents.fields import Shape, has_passages
from agents.transcript import Content
from agents.words import storable
from reviews.core.errors import Conflict, Invalid
from reviews.core.values import normalize_newlines
from reviews.models import Decision, Item
from reviews.web.access import MemberRequest

from . import unsent
from .form_values import fingerprint, read_number, read_opened_at


class SentLink(NamedTuple):
    email: str
    address: str
    mail: Literal["", "sent", "failed"]


class Outcome(NamedTuple):
    moves_on: bool = False
    """In the queue, the next item follows."""
    stays: bool = False
    """They asked to stay with this item all the same."""
    message: str = ""
    decision: Decision | None = None
    """One that is in its undo window."""
    sent_link: SentLink | None = None
    """It can be shown only in the answer to this request."""


class ReviewCommand:
    """One button, with all that the form held. The button's value is `name` or `name:argument`."""

    def __init__(self, request: MemberRequest, item: Item) -> None:
        self.request = request
        self.member = request.member
        self.item = item
        self.data = data = request.POST
        self.name, _, self.argument = data.get("do", "").partition(":")
        self.typed = unsent.Typed.read(item, data)
        self.opened_at = read_opened_at(data)
        self.dialog_text = self.text(f"{self.name}_note").strip()
        """What was typed in this action's own dialog, such as the reason for declining."""

    @property
    def revision(self) -> int:
        """The number of the draft that was under review when the page was drawn."""
        return read_number(self.data, "revision")

    @property
    def approvals_seen(self) -> int:
        return read_number(self.data, "approvals", default=0)

    def text(self, name: str) -> str:
        return normalize_newlines(self.data.get(name, ""))

    @property
    def overrules_checks(self) -> bool:
        """Only for the very text whose failure they were shown."""
        return bool(self.argument) and self.argument == fingerprint(self.typed.edit)

    @cached_property
    def draft(self) -> Content:
        """With their edit, if any."""
        if self.typed.text is None:
            raise Conflict("This draft cannot be edited now.")
        return Content(text=storable(self.typed.text), has_fields=self.typed.has_fields)

    @property
    def shown_content(self) -> Content:
        """The draft under review, without their edit. Empty when there is none."""
        return self.item.shown.content if self.item.shown else Content(text="")

    @property
    def shape(self) -> Shape:
        return self.item.spec.shape.of(self.shown_content.fields)

    def edit_parts(self, texts: Mapping[str, str]) -> None:
        """Change their unsent edit, as if they had typed this as its text or in these fields."""
        draft = self.draft
        values = draft.fields
        for name, text in texts.items():
            field = self.shape.field(name)
            if values and field and not has_passages(values[name]):
                draft = draft.with_fields({name: field.read(text)})
            else:
                draft = draft.with_parts({name: text})
        if not draft.plain_text.strip():
            raise Invalid("A draft cannot be empty.", field="text")
        edited = draft.text != normalize_newlines(self.shown_content.text)
        unsent.keep(self.member, self.item, replace(self.typed, text=draft.text, edited=edited))

    def keep_typed_text(self) -> None:
        if self.member.can_submit:
            unsent.keep(self.member, self.item, self.typed)
