"""A draft's fields as the review screen draws them, and as its form sends them back."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from django.http import QueryDict
from django.utils.safestring import SafeString

from agents.fields import FieldSpec, Shape, has_passages, text_of
from agents.transcript import Content
from agents.words import count_characters, count_words
from reviews.core.specs import FIELDS_CRITIC
from reviews.core.text import drafts
from reviews.core.values import normalize_newlines

from .checks import Check, ShownFinding, highlights

LONG_TEXT = 12
"""A text of more words than this has them counted."""


@dataclass
class ShownField:
    spec: FieldSpec
    value: Any
    typed: Any
    """The value in the editor, which differs while their edit is of an older draft."""
    checks: list[Check]
    is_edited: bool = False
    """A person changed it, so a redraft keeps it."""
    is_yours: bool = False
    is_locked: bool = False
    is_new: bool = False
    """The redraft changed it."""

    @cached_property
    def html(self) -> SafeString:
        return drafts.render_value(self.spec, self.value, highlights(self.checks, self.spec.name))

    @property
    def text(self) -> str:
        return self.spec.text(self.value)

    @property
    def editor_text(self) -> str:
        return normalize_newlines(self.spec.text(self.typed))

    @property
    def options(self) -> dict[str, str]:
        """Labels by value, for a field that is chosen. A wrong value is among them until another is picked."""
        choices = {"true": "Yes", "false": "No"} if self.spec.type == "boolean" else {c: c for c in self.spec.choices}
        if not choices:
            return {}
        others = {self.editor_text, ""} if self.spec.optional else {self.editor_text}
        return {text: text or "Empty" for text in sorted(others - choices.keys())} | choices

    @property
    def is_short(self) -> bool:
        return self.spec.type in ("number", "boolean", "choice")

    @property
    def takes_passages(self) -> bool:
        return not self.is_short and has_passages(self.value)

    @property
    def counter(self) -> str:
        """`static/js/review/fields.js` counts alike while they type."""
        spec, text = self.spec, text_of(self.value)
        if spec.type == "list" and spec.max_items and isinstance(self.value, list):
            return f"{len(self.value)} of {spec.max_items}"
        if spec.type != "list" and spec.max_chars:
            return f"{count_characters(text)} of {spec.max_chars}"
        words = count_words(text) if spec.type in ("text", "markdown") else 0
        return f"{words} words" if words > LONG_TEXT else ""

    @property
    def problem(self) -> str:
        problem = self.spec.problem(self.value)
        return f"{self.spec.title} {problem}" if problem else ""

    @property
    def findings(self) -> list[ShownFinding]:
        findings = (each for check in self.checks if check.slug != FIELDS_CRITIC for each in check.findings)
        return [each for each in findings if each.value.field == self.spec.name and not each.dismissed_by]


def read(data: QueryDict, base: Content, shape: Shape) -> Content:
    """The base with what the form holds. A control that is as it was drawn leaves its value exactly as it is."""
    values = base.fields or {}
    texts = dict(zip(data.getlist("field_name"), map(normalize_newlines, data.getlist("field_text")), strict=False))
    typed = (field for field in shape.of(values).fields if field.name in texts)
    return base.with_fields({field.name: _value(field, texts[field.name], values.get(field.name)) for field in typed})


def _value(field: FieldSpec, text: str, old: Any) -> Any:
    # A number in a text field reads the same as its digits, so no typing could mend it.
    is_number_for_text = field.type in ("text", "markdown") and type(old) in (int, float)
    if text == normalize_newlines(field.text(old)) and not is_number_for_text:
        return old
    value = field.read(text)
    if field.type == "list" and field.has_type(old):
        untouched = {text_of([entry]).strip(): entry for entry in old}
        return [untouched.get(entry, entry) for entry in value]
    return value
