"""Whether a draft is what its pipeline's `format` or `fields` promise to those who receive it."""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any, NoReturn

from agents import edits
from agents.transcript import Content
from reviews.core import limits
from reviews.core.errors import Invalid, Problem, path
from reviews.core.specs import PipelineSpec
from reviews.models import Item


def submitted_draft(spec: PipelineSpec, sent: Content, fields: dict[str, Any] | None, *, name: str) -> Content:
    """A draft made elsewhere, from its text or its `fields`. `name` is what the request calls the text."""
    limits.check(sent.text, field=name)
    limits.check(sent.files, field="files")
    limits.check(sent.report, field="report", limit=limits.METADATA)
    if fields is not None and sent.text:
        raise Invalid(f"Send `{name}` or `fields`, not both.", field="fields")
    if fields is None and (spec.fields or sent.has_fields):
        fields = _fields_in(sent.text, name=name)
    if fields is not None:
        limits.check(fields, field="fields")
        with _as_refusal():
            sent = edits.submitted(fields, spec.shape, files=sent.files, report=sent.report)
        limits.check(sent.text, field="fields")
    elif sent.is_empty:
        raise Invalid("A draft cannot be empty.", field=name)
    return sent


def blank_draft(spec: PipelineSpec) -> Content:
    """What a person starts from when nothing has been written."""
    return Content.of_fields(dict.fromkeys(field.name for field in spec.fields)) if spec.fields else Content(text="")


def with_changed_fields(spec: PipelineSpec, base: Content, changes: Mapping[str, Any]) -> Content:
    limits.check(changes, field="fields")
    with _as_refusal():
        return edits.edited(base, changes, spec.shape)


def edited_draft(item: Item, base: Content, text: str) -> Content:
    """A reviewer's text in place of the base's, unless it can be no draft."""
    limits.check(text, field="text")
    if base.has_fields:
        fields = _fields_in(text, name="text")
        if missing := base.parts.keys() - fields.keys():
            raise Invalid(f"This lacks the field “{min(missing)}”.", field="text")
        edit = with_changed_fields(item.spec, base, fields)
    else:
        edit = base.edited(text)
        require_format(item, edit)
    if not edit.plain_text.strip():
        raise Invalid("A draft cannot be empty.", field="text")
    return edit


def format_problem(item: Item, draft: Content) -> str:
    """Empty when there is none."""
    if draft.has_fields:
        return " ".join(item.spec.shape.problems(draft.fields or {}).values())
    return "It is one text, and the pipeline now has fields." if item.spec.fields else _json_problem(item, draft.text)


def require_format(item: Item, draft: Content) -> None:
    if draft.has_fields:
        with _as_refusal():
            edits.require_valid(draft, item.spec.shape)
    elif problem := format_problem(item, draft):
        raise Invalid(problem, field="text")


@contextmanager
def _as_refusal() -> Iterator[None]:
    try:
        yield
    except edits.BadFields as bad:
        raise Invalid.of([Problem(path(["fields", name]), why) for name, why in bad.problems.items()]) from None


def _fields_in(text: str, *, name: str) -> dict[str, Any]:
    try:
        fields = json.loads(text)
    except (ValueError, RecursionError):
        fields = None
    if not isinstance(fields, dict):
        raise Invalid("This draft consists of fields, so send `fields` and not one text.", field=name)
    return fields


def _json_problem(item: Item, text: str) -> str:
    """A draft of files alone has no text to judge."""
    if item.spec.format != "json" or not text:
        return ""
    if text.lstrip().startswith("```") and _allows_code_fence(item):
        return ""
    try:
        # Numbers stay text, since Python refuses to convert very long ones that JSON allows.
        json.loads(text, parse_int=str, parse_constant=_refuse_constant)
    except json.JSONDecodeError as error:
        return f"This is not valid JSON: it goes wrong at line {error.lineno}, column {error.colno}."
    except ValueError as error:
        return f"This is not valid JSON: {error} is not a JSON value."
    except RecursionError:
        return "This JSON is nested too deeply to be read."
    return ""


def _allows_code_fence(item: Item) -> bool:
    """The rule that allows the fence also judges what is inside it."""
    rules = [rule for critic in item.pinned.recipe.critics for rule in getattr(critic, "rules", ())]
    return any(getattr(rule, "allow_fence", False) for rule in rules)


def _refuse_constant(name: str) -> NoReturn:
    raise ValueError(name)
