"""The named parts that a draft can consist of: what each may hold, and how its value reads as text."""

import json
import math
import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, StringConstraints, model_validator

from .reading import Format
from .schemas import strict_object
from .values import Value, invalid
from .words import count_characters, storable_json

MOST_FIELDS = 100
LONGEST_NAME = 100

FieldType = Literal["text", "markdown", "list", "number", "boolean", "choice", "json"]
FieldName = Annotated[str, StringConstraints(min_length=1, max_length=LONGEST_NAME, strip_whitespace=True)]

_NAME = re.compile(r"[^\W\d][\w-]*")
_NUMBER = re.compile(r"[-+]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?")
_TYPES_OF_SETTING: dict[str, tuple[FieldType, ...]] = {
    "max_chars": ("text", "markdown", "list"),
    "min_items": ("list",),
    "max_items": ("list",),
    "min": ("number",),
    "max": ("number",),
    "choices": ("choice",),
}
_WORDS_FOR_TYPE: dict[FieldType, str] = {
    "text": "text",
    "markdown": "text in Markdown",
    "list": "a list of texts",
    "number": "a number, such as 12.5",
    "boolean": "true or false",
    "choice": "one of its choices",
    "json": "a JSON object or list",
}


def _name(name: str) -> str:
    if not _NAME.fullmatch(name):
        raise ValueError("Use letters, digits, _ and -, and begin with a letter. The label can be anything.")
    return name


def _choice(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError("A choice is text. In YAML, put quotes round yes and no.")
    return str(value) if isinstance(value, int) else value


class FieldSpec(Value):
    name: Annotated[FieldName, AfterValidator(_name)] = Field(
        title="Name", description="Its key in the API, webhooks and sheets."
    )
    type: FieldType = Field("text", title="Type", description="What it holds.")
    label: Annotated[str, StringConstraints(max_length=100, strip_whitespace=True)] = Field(
        "", title="Label", description="What people see; made from the name when empty."
    )
    description: str = Field("", title="Description", description="Tells the writer and reviewers what belongs in it.")
    max_chars: int | None = Field(None, ge=1, title="Most characters", description="In a list, of each entry.")
    min_items: int | None = Field(None, ge=0, title="Fewest entries", description="Of a list; one when empty.")
    max_items: int | None = Field(None, ge=1, title="Most entries", description="Of a list; no limit when empty.")
    min: float | None = Field(None, title="Lowest", description="The smallest number allowed.")
    max: float | None = Field(None, title="Highest", description="The largest number allowed.")
    choices: tuple[Annotated[FieldName, BeforeValidator(_choice)], ...] = Field(
        (), max_length=500, title="Choices", description="The values that it can have."
    )
    optional: bool = Field(False, title="Optional", description="It may be left empty.")

    @model_validator(mode="after")
    def _settings_fit(self) -> Self:
        for setting, types in _TYPES_OF_SETTING.items():
            if getattr(self, setting) not in (None, ()) and self.type not in types:
                raise invalid((setting,), f"Only a field of the type {' or '.join(types)} has this.")
        if self.type == "choice" and not self.choices:
            raise invalid(("choices",), "List what can be chosen.")
        for least, most in (("min_items", "max_items"), ("min", "max")):
            low, high = getattr(self, least), getattr(self, most)
            if low is not None and high is not None and low > high:
                raise invalid((most,), f"This is less than the lower limit, {_figure(low)}.")
        return self

    @classmethod
    def like(cls, name: str, value: Any) -> "FieldSpec":
        """For a field that no pipeline declares, by the JSON type of its value."""
        types: dict[object, FieldType] = {bool: "boolean", int: "number", float: "number", dict: "json", list: "json"}
        kind = "list" if _is_lines(value) else types.get(type(value), "text")
        return cls.model_construct(name=name, type=kind, optional=kind in ("text", "list"))

    @property
    def title(self) -> str:
        words = self.name.replace("_", " ")
        return self.label or words[:1].upper() + words[1:]

    def text(self, value: Any) -> str:
        """What `read` takes."""
        is_json = self.type == "json" and isinstance(value, list)
        # In quotes, the text "12" differs from the number that a person types to mend it.
        is_misplaced = isinstance(value, str) and self.read(value) != value and not self.has_type(value)
        return json.dumps(value, ensure_ascii=False, indent=2) if is_json or is_misplaced else text_of(value)

    def has_type(self, value: Any) -> bool:
        match self.type:
            case "list":
                return isinstance(value, list) and all(isinstance(entry, str) for entry in value)
            case "number":
                return type(value) is int or (type(value) is float and math.isfinite(value))
            case "boolean":
                return isinstance(value, bool)
            case "json":
                return isinstance(value, dict | list)
        return isinstance(value, str)

    def problem(self, value: Any) -> str:
        """Why the value cannot go out, in words that follow the field's name. Empty when it can."""
        if value is None or (isinstance(value, str) and not value.strip()):
            if not self.optional:
                return "is empty."
            return "" if value is None or self.type in ("text", "markdown") else "must be null when it is empty."
        if not self.has_type(value):
            return f"must be {_WORDS_FOR_TYPE[self.type]}."
        match self.type:
            case "choice" if value not in self.choices:
                return f"must be one of: {', '.join(self.choices)}."
            case "number" if self.min is not None and value < self.min:
                return f"must be at least {_figure(self.min)}."
            case "number" if self.max is not None and value > self.max:
                return f"must be at most {_figure(self.max)}."
            case "list":
                return self._problem_of_list(value)
            case "text" | "markdown":
                return self._too_long(value)
        return ""

    def read(self, text: str) -> Any:
        """The value that a person typed. What is not of its type stays text, so that `problem` names it."""
        if self.type in ("text", "markdown"):
            return text.strip("\n") if self.type == "text" else text
        if self.type == "list":
            return _entries(text)
        typed = text.strip()
        with suppress(ValueError, RecursionError):
            if self.type == "number" and _NUMBER.fullmatch(typed):
                return int(typed) if typed.lstrip("+-").isdecimal() else _finite(typed)
            if self.type == "json" and typed.startswith(("{", "[")):
                return storable_json(json.loads(typed, parse_float=_finite, parse_constant=_finite))
        if self.type == "boolean":
            return {"true": True, "yes": True, "false": False, "no": False, "": None}.get(typed.lower(), text)
        return typed or None

    @property
    def wording(self) -> str:
        """What a writer is told."""
        kind = f"one of {json.dumps(self.choices, ensure_ascii=False)}" if self.choices else _WORDS_FOR_TYPE[self.type]
        limits = {
            "at least {} entries": self.min_items,
            "at most {} entries": self.max_items,
            f"{'each ' if self.type == 'list' else ''}at most {{}} characters": self.max_chars,
            "at least {}": self.min,
            "at most {}": self.max,
        }
        stated = [words.format(_figure(limit)) for words, limit in limits.items() if limit is not None]
        what = "; ".join([kind.partition(", such as")[0], *stated, *(["or null"] if self.optional else [])])
        return f"{json.dumps(self.name, ensure_ascii=False)} ({what}){self.description and f': {self.description}'}"

    @property
    def json_schema(self) -> dict[str, Any]:
        """It has no length: a server that enforces one cuts the text off in the middle of a word."""
        kind = {"list": "array", "number": "number", "boolean": "boolean"}.get(self.type, "string")
        more = {
            "items": {"type": "string"} if self.type == "list" else None,
            "minItems": self.min_items,
            "maxItems": self.max_items,
            "enum": list(self.choices),
        }
        schema = {"type": kind, **{key: value for key, value in more.items() if value}}
        return {"anyOf": [schema, {"type": "null"}]} if self.optional else schema

    def _problem_of_list(self, entries: list[str]) -> str:
        if not entries and (self.optional or self.min_items is None):
            return "" if self.optional else "is empty."
        count = f"has {len(entries)} {'entry' if len(entries) == 1 else 'entries'}"
        if len(entries) < (self.min_items or 0):
            return f"{count}; it needs at least {self.min_items}."
        if self.max_items and len(entries) > self.max_items:
            return f"{count}; the limit is {self.max_items}."
        for number, entry in enumerate(entries, 1):
            if wrong := self._too_long(entry) if entry.strip() else "is empty.":
                return f"has an entry, number {number}, that {wrong}"
        return ""

    def _too_long(self, text: str) -> str:
        if self.max_chars is None or len(text) <= self.max_chars or (count := count_characters(text)) <= self.max_chars:
            return ""
        return f"has {count:,} characters; the limit is {self.max_chars:,}."


def _named_once(fields: tuple[FieldSpec, ...]) -> tuple[FieldSpec, ...]:
    names = [field.name for field in fields]
    for index, name in enumerate(names):
        if name in names[:index]:
            raise invalid((index, "name"), f"The field “{name}” is listed twice.", name)
    return fields


FieldSpecs = Annotated[tuple[FieldSpec, ...], Field(max_length=MOST_FIELDS), AfterValidator(_named_once)]


class Shape(Value):
    """What a draft is: one text in a format, or fields. The one text counts as a part with an empty name."""

    format: Format = "text"
    fields: tuple[FieldSpec, ...] = ()
    is_declared: bool = True

    def of(self, values: Mapping[str, Any] | None) -> "Shape":
        """For a draft that has these fields, or none."""
        if self.fields or not values:
            return self
        fields = tuple(FieldSpec.like(name, value) for name, value in values.items())
        return Shape.model_construct(fields=fields, is_declared=False)

    def field(self, name: str) -> FieldSpec | None:
        return next((field for field in self.fields if field.name == name), None)

    def format_of(self, part: str) -> Format:
        """How a part is cut into passages. A list consists of lines, as code does."""
        field = self.field(part)
        formats: dict[FieldType, Format] = {"markdown": "markdown", "list": "code", "json": "json"}
        return formats.get(field.type, "text") if field else self.format

    def problems(self, values: Mapping[str, Any]) -> dict[str, str]:
        """A sentence for each field whose value cannot go out."""
        found = ((field, field.problem(values.get(field.name))) for field in self.fields)
        return {field.name: f"{field.title} {problem}" for field, problem in found if problem}


def schema_of(fields: tuple[FieldSpec, ...]) -> dict[str, Any] | None:
    """None when one is JSON of any shape, which a strict schema cannot allow."""
    if not fields or any(field.type == "json" for field in fields):
        return None
    return strict_object(**{field.name: field.json_schema for field in fields})


def text_of(value: Any) -> str:
    """A value as people and critics read it. A list of texts has one on each line."""
    if value is None or isinstance(value, str):
        return value or ""
    if isinstance(value, list) and all(isinstance(entry, str) for entry in value):
        return "\n".join(" ".join(entry.splitlines()) for entry in value)
    return json.dumps(value, ensure_ascii=False, indent=2)


def has_passages(value: Any) -> bool:
    """Whether a passage of the value's text can be replaced, with the rest staying as it is."""
    return isinstance(value, str) or _is_lines(value)


def with_text(value: Any, text: str) -> Any:
    """A value that has passages, after its text has changed."""
    return _entries(text) if isinstance(value, list) else text


def is_same(one: Any, other: Any) -> bool:
    """As JSON, where 1, 1.0 and true all differ."""
    return json.dumps(one, sort_keys=True) == json.dumps(other, sort_keys=True)


def _entries(text: str) -> list[str]:
    return [line.strip() for line in text.split("\n") if line.strip()]


def _is_lines(value: Any) -> bool:
    return isinstance(value, list) and _entries(text_of(value)) == value


def _finite(digits: str) -> float:
    if not math.isfinite(number := float(digits)):
        raise ValueError(digits)
    return number


def _figure(number: float) -> str:
    return str(number).removesuffix(".0")
