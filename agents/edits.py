"""Drafts with fields that come from a person or a program, who can be told at once what is wrong with them."""

from collections.abc import Mapping
from typing import Any

from .fields import LONGEST_NAME, MOST_FIELDS, Shape
from .transcript import Content


class BadFields(ValueError):
    def __init__(self, problems: dict[str, str]) -> None:
        self.problems = problems
        """A sentence for each field's name. The name is empty when no one field is at fault."""
        super().__init__(" ".join(problems.values()))


def submitted(fields: Mapping[str, Any], shape: Shape, **more: Any) -> Content:
    """A whole draft. Declared fields that it lacks are null; they and wrong values are left to the checks."""
    if not 0 < len(fields) <= MOST_FIELDS:
        raise BadFields({"": f"A draft has from 1 to {MOST_FIELDS} fields."})
    if not all(name.strip() and name.isprintable() and len(name) <= LONGEST_NAME for name in fields):
        raise BadFields({"": f"A field's name has from 1 to {LONGEST_NAME} printable characters."})
    shape = shape.of(fields)
    _require_known(fields, shape)
    return Content.of_fields({field.name: fields.get(field.name) for field in shape.fields}, **more)


def edited(base: Content, changes: Mapping[str, Any], shape: Shape) -> Content:
    """The base with new values for some of its fields. A value that changes must be right."""
    shape = shape.of(base.fields)
    _require_known(changes, shape)
    edit = base.with_fields(changes)
    changed = edit.changed_fields(base)
    if problems := {name: each for name, each in shape.problems(edit.fields or {}).items() if name in changed}:
        raise BadFields(problems)
    return edit


def require_valid(draft: Content, shape: Shape) -> None:
    if problems := shape.problems(draft.fields or {}):
        raise BadFields(problems)


def _require_known(fields: Mapping[str, Any], shape: Shape) -> None:
    if not shape.fields:
        raise BadFields({"": "This draft is one text, and has no fields."})
    if (unknown := next((name for name in fields if not shape.field(name)), None)) is not None:
        names = ", ".join(field.name for field in shape.fields)
        raise BadFields({unknown: f"There is no field “{unknown[:LONGEST_NAME]}”. The fields are: {names}."})
