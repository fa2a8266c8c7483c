"""The controls that hold other controls."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from django.http import QueryDict

from .controls import ABSENT, Choice, Control, Fixed, Setting


class Group(Control):
    """The fields of one model. Those named in `folded` sit under "Options"."""

    template = "group"

    def __init__(self, setting: Setting, controls: dict[str, Control], *, folded: Sequence[str] = ()) -> None:
        super().__init__(setting)
        self.controls = controls
        visible = {key: control for key, control in controls.items() if not isinstance(control, Fixed)}
        self.main = [control for key, control in visible.items() if key not in folded]
        self.options = [control for key, control in visible.items() if key in folded]

    @property
    def changed(self) -> bool:
        return any(control.changed for control in self.controls.values())

    @property
    def options_open(self) -> bool:
        return any(
            control.needs_attention or control.changed or control.setting.initial != control.setting.default
            for control in self.options
        )

    def read(self, post: QueryDict) -> None:
        for control in self.controls.values():
            control.read(post)

    def value(self) -> dict[str, Any]:
        data = (self.setting.initial or {}) | {key: control.value() for key, control in self.controls.items()}
        return {key: value for key, value in data.items() if value is not ABSENT}

    def parts(self) -> dict[str, Control]:
        return {f".{key}": control for key, control in self.controls.items()}


class OneOf(Control):
    """One of several kinds. Every kind's fields are in the page, so that trying another loses nothing."""

    template = "one_of"

    def __init__(self, setting: Setting, options: Sequence[tuple[Choice, Group | None]], chosen: str) -> None:
        super().__init__(setting)
        self.options = options
        self.shown = chosen
        self.typed = chosen

    @property
    def group(self) -> Group | None:
        return next(group for choice, group in self.options if choice.key == self.typed)

    @property
    def changed(self) -> bool:
        return self.typed != self.shown or bool(self.group and self.group.changed)

    def read(self, post: QueryDict) -> None:
        for choice, group in self.options:
            if choice.key == post.get(self.name):
                self.typed = choice.key
            if group:
                group.read(post)

    def value(self) -> Any:
        return self.group.value() if self.group else None

    def parts(self) -> dict[str, Control]:
        return self.group.parts() if self.group else {}


@dataclass
class Row:
    key: str
    """Its index in the stored list, or `n` and a number when it is new."""
    kind: Choice
    group: Group

    def value(self) -> dict[str, Any]:
        entry = self.group.value()
        # A rule is known by the key of its value, so that key stays when it is left empty.
        if self.kind.key in self.group.controls:
            entry.setdefault(self.kind.key, "")
        return entry


class Rows(Control):
    """A list of entries, which may be of several kinds. Buttons post the form to add, move and remove them."""

    template = "rows"

    def __init__(
        self,
        setting: Setting,
        kinds: Sequence[Choice],
        stored: Sequence[tuple[str, Any]],
        make: Callable[[str, Setting], Group],
    ) -> None:
        """`stored` has each entry's kind and value, and `make` builds the controls for one."""
        super().__init__(setting)
        self.kinds = {kind.key: kind for kind in kinds}
        self._make = make
        self._stored = {str(index): entry for index, entry in enumerate(stored)}
        self.rows = [self._row(key, kind) for key, (kind, _) in self._stored.items()]

    @property
    def changed(self) -> bool:
        return [row.key for row in self.rows] != list(self._stored) or any(row.group.changed for row in self.rows)

    def read(self, post: QueryDict) -> None:
        # The page lists its rows in order, each as KEY:KIND.
        listed = {}
        for entry in post.getlist(self.name):
            key, _, kind = entry.partition(":")
            listed[key] = kind
        known = [(key, kind) for key, kind in listed.items() if kind in self.kinds and re.fullmatch(r"n?\d{1,6}", key)]
        self.rows = [self._row(key, kind) for key, kind in known]
        for row in self.rows:
            row.group.read(post)

    def edit(self, action: str, argument: str) -> None:
        keys = [row.key for row in self.rows]
        if action == "add" and argument in self.kinds:
            number = 1 + max((int(key[1:]) for key in keys if key.startswith("n")), default=0)
            self.rows.append(self._row(f"n{number}", argument))
            next(iter(self.rows[-1].group.main), self).focus = True
        elif action == "remove" and argument in keys:
            del self.rows[keys.index(argument)]
            self.focus = True
        elif action == "up" and argument in keys[1:]:
            index = keys.index(argument)
            self.rows.insert(index - 1, self.rows.pop(index))

    def entered(self) -> Any:
        return [row.value() for row in self.rows]

    def parts(self) -> dict[str, Control]:
        return {f"[{index}]": row.group for index, row in enumerate(self.rows)}

    def _row(self, key: str, kind: str) -> Row:
        stored_kind, value = self._stored.get(key, (None, ABSENT))
        setting = Setting(f"{self.name}-{key}", self.kinds[kind].label, stored=value if kind == stored_kind else ABSENT)
        return Row(key, self.kinds[kind], self._make(kind, setting))


class Pairs(Rows):
    """A mapping, as rows whose first control is the key. A value that is not a model is in the control `VALUE`."""

    KEY, VALUE = "_key", "_value"

    def entered(self) -> dict[str, Any]:
        return {key: entry.get(self.VALUE, entry) for key, entry in self._entries()}

    def parts(self) -> dict[str, Control]:
        return {f".{key}": row.group for (key, _), row in zip(self._entries(), self.rows, strict=True)}

    def mark_unusable_keys(self) -> None:
        """The spec cannot see these: in a mapping, the later of two equal keys would silently win."""
        keys = [key for key, _ in self._entries()]
        for index, (key, row) in enumerate(zip(keys, self.rows, strict=True)):
            if key in keys[:index] or (not key and row.key.startswith("n")):
                row.group.controls[self.KEY].errors.append("This is listed twice." if key else "This is required.")

    def walk(self) -> Iterator[Control]:
        yield self
        for row in self.rows:
            yield from row.group.walk()

    def _entries(self) -> Iterator[tuple[str, dict[str, Any]]]:
        for entry in super().entered():
            yield entry.pop(self.KEY, ""), entry
