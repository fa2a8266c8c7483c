"""From a field's type to its control."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from decimal import Decimal
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, NamedTuple, Union, get_args, get_origin

from pydantic import BaseModel
from pydantic.fields import FieldInfo
from pydantic_core import to_jsonable_python

from agents.critics.rules.base import Rule
from agents.templates import checked

from .containers import Group, OneOf, Pairs, Rows
from .controls import (
    ABSENT,
    Check,
    Choice,
    Control,
    Fixed,
    Json,
    Lines,
    Password,
    SecretPairs,
    Select,
    Setting,
    Text,
    Ticks,
    When,
)
from .kinds import describe, kind_of, kinds_of, label_for

LONG_TEXT = 100_000


class Hint(NamedTuple):
    """What a field's type cannot say. A hint applies to every field of that name, at any depth.

    Under a name such as `FieldSpec.label` it applies in that model alone.
    """

    choices: Sequence[Choice] | None = None
    suggestions: Sequence[str] = ()
    """Offered while typing. Any other text may be entered."""
    subjects: Sequence[Choice] | None = None
    """For a condition: the values that it can compare."""
    rows: int = 0
    wide: bool = False
    folded: bool = False
    """Inside an entry of a list, it sits under "Options"."""
    help: str = ""
    noun: str = ""
    """What one entry of a list is called, or the key of a mapping."""
    none: Choice = Choice(None, "None")
    """The choice of no kind at all."""


Hints = Mapping[str, Hint]


def group_for(model: type[BaseModel], setting: Setting, hints: Hints, *, without: Sequence[str] = ()) -> Group:
    stored = setting.initial or {}
    own = {key: hints.get(f"{model.__name__}.{key}") or hints.get(key, Hint()) for key in model.model_fields}
    controls = {}
    required_first = sorted(model.model_fields.items(), key=lambda pair: not pair[1].is_required())
    for key, field in required_first:
        if key in without:
            continue
        hint = own[key]
        default = ABSENT if field.is_required() else to_jsonable_python(field.get_default(call_default_factory=True))
        field_setting = Setting(
            name=f"{setting.name}-{key}".removeprefix("-"),
            label=field.title or label_for(key),
            help=hint.help or field.description or "",
            stored=stored.get(key, ABSENT),
            default=default,
        )
        control = _control(key, field, field_setting, hint, hints)
        if control:
            control.wide |= hint.wide
            controls[key] = control
    optional = [key for key in controls if not model.model_fields[key].is_required()]
    folded = [key for key in optional if issubclass(model, Rule) or own[key].folded]
    return Group(setting, controls, folded=folded)


def _control(key: str, field: FieldInfo, setting: Setting, hint: Hint, hints: Hints) -> Control | None:
    """None for a type that has no control; its stored value is kept."""
    metadata = list(field.metadata)
    alternatives = _alternatives(field.annotation, metadata)
    optional = NoneType in alternatives
    types = [each for each in alternatives if each is not NoneType]
    unset = [Choice(None, "Automatic")] if optional else []
    lists = [each for each in types if get_origin(each) in (tuple, list)]
    mappings = [each for each in types if get_origin(each) is dict]
    # A spec excludes a field from its dump only when it is a secret.
    if field.exclude:
        return SecretPairs(setting) if mappings else Password(setting)
    if lists and not mappings:
        element_type = get_args(lists[0])[0]
        return _list(element_type, setting, hint, hints, all_is_true=Literal[True] in types)
    if mappings and lists:
        return Json(setting)
    if mappings:
        _, value_type = get_args(mappings[0])
        return _mapping(value_type, setting, hint, hints)
    if hint.subjects is not None:
        return When(setting, hint.subjects)
    if hint.choices is not None:
        return Select(setting, hint.choices)
    if all(get_origin(each) is Literal for each in types):
        values = [value for each in types for value in get_args(each)]
        if len(values) == 1 and not optional:
            return Fixed(replace(setting, default=values[0]))
        return Select(setting, [*unset, *(Choice(value, label_for(value)) for value in values)])
    if types == [bool]:
        return Select(setting, [*unset, Choice(True, "Yes"), Choice(False, "No")]) if optional else Check(setting)
    if _is_model(types[0]):
        return _one_of(types[0], setting, hints, none=hint.none if optional else None)
    if set(types) <= {int, float, Decimal}:
        return Text(setting, numeric=True)
    return _text(key, setting, hint, metadata) if set(types) <= {int, str} else None


def _text(key: str, setting: Setting, hint: Hint, metadata: list[Any]) -> Text:
    if key.endswith("pattern"):
        return Text(setting, code=True)
    is_template = any(getattr(each, "func", None) is checked for each in metadata)
    is_long = any((getattr(each, "max_length", 0) or 0) >= LONG_TEXT for each in metadata)
    text = Text(setting, rows=hint.rows or (4 if is_template or is_long else 0), code=is_template)
    text.from_file, text.suggestions = is_long, hint.suggestions
    return text


def _list(element: Any, setting: Setting, hint: Hint, hints: Hints, *, all_is_true: bool) -> Control | None:
    element = _alternatives(element, [])[0]
    if hint.choices is not None:
        return Ticks(setting, hint.choices)
    if get_origin(element) is Literal:
        return Ticks(setting, [Choice(each, label_for(each)) for each in get_args(element)], all_is_true=all_is_true)
    if not _is_model(element):
        return Lines(setting) if element is str else None
    kinds = kinds_of(element)
    choices = [describe(name, model) for name, model in kinds.items()]
    return Rows(
        setting,
        choices if len(choices) > 1 else [Choice("entry", hint.noun or setting.label.removesuffix("s"))],
        [(kind_of(entry, kinds), entry) for entry in setting.initial or ()],
        lambda kind, own: group_for(kinds[kind], own, hints),
    )


def _mapping(value_type: Any, setting: Setting, hint: Hint, hints: Hints) -> Control:
    value_type = _alternatives(value_type, [])[0]
    if not (_is_model(value_type) or value_type is str):
        return Json(setting)

    def make(kind: str, own: Setting) -> Group:
        def part(key: str, label: str) -> Setting:
            return Setting(f"{own.name}-{key}", label, stored=(own.initial or {}).get(key, ABSENT), default="")

        controls: dict[str, Control] = {Pairs.KEY: Text(part(Pairs.KEY, hint.noun or "Name"))}
        if value_type is str:
            label = "Value" if hint.rows else "Text"
            controls[Pairs.VALUE] = Text(part(Pairs.VALUE, label), rows=hint.rows or 3, code=True)
        else:
            controls |= group_for(value_type, own, hints).controls
        return Group(own, controls)

    stored = [
        ("entry", {Pairs.KEY: key, **({Pairs.VALUE: value} if value_type is str else value)})
        for key, value in (setting.initial or {}).items()
    ]
    return Pairs(setting, [Choice("entry", setting.label.removesuffix("s"))], stored, make)


def _one_of(base: type[BaseModel], setting: Setting, hints: Hints, *, none: Choice | None) -> Control:
    kinds, value = kinds_of(base), setting.initial
    if len(kinds) == 1 and not none:
        return group_for(base, setting, hints)
    chosen = kind_of(value or {}, kinds) if value or not none else none.key
    options: list[tuple[Choice, Group | None]] = []
    for name, model in kinds.items():
        # Another kind starts with the settings that mean the same in both, such as the tools.
        shared = {
            key: entry
            for key, entry in (value or {}).items()
            if name == chosen or (key != "kind" and _meaning(model, key) == _meaning(kinds[chosen], key))
        }
        choice = describe(name, model) if len(kinds) > 1 else Choice(name, setting.label)
        options.append((choice, group_for(model, Setting(f"{setting.name}-{name}", stored=shared), hints)))
    return OneOf(setting, [*options, (none, None)] if none else options, chosen)


def _meaning(model: type[BaseModel], key: str) -> str | None:
    return model.model_fields[key].description if key in model.model_fields else None


def _alternatives(annotation: Any, metadata: list[Any]) -> list[Any]:
    """The members of a union, without `Annotated`, whose extras are added to `metadata`."""
    if get_origin(annotation) is Annotated:
        metadata += get_args(annotation)[1:]
        return _alternatives(get_args(annotation)[0], metadata)
    if get_origin(annotation) in (Union, UnionType):
        return [each for member in get_args(annotation) for each in _alternatives(member, metadata)]
    return [annotation]


def _is_model(annotation: Any) -> bool:
    return isinstance(annotation, type) and issubclass(annotation, BaseModel)
