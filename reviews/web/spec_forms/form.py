"""A whole form: its sections, its errors, and the buttons that change its lists."""

import re
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from django.http import QueryDict
from pydantic import BaseModel

from reviews.core.errors import Invalid, Refused

from .containers import Pairs, Rows
from .controls import Control, Fixed, Lines, Password, Setting
from .reading import Hints, group_for

REST = "*"
"""In a section's fields: every field that no section names."""


class Section(NamedTuple):
    title: str
    fields: Sequence[str]
    help: str = ""
    folded: bool = False
    step: str = ""
    """A heading for this section and those that follow."""


class Part(NamedTuple):
    section: Section
    controls: list[Control]

    @property
    def open(self) -> bool:
        return any(control.changed or control.needs_attention for control in self.controls)

    @property
    def listed(self) -> int:
        """How many entries its lists have."""
        return sum(len(control.rows) for control in self.controls if isinstance(control, Rows))


class SpecForm:
    """Render it with web/editor/form.html. A section with none of the model's fields is left out."""

    def __init__(
        self,
        model: type[BaseModel],
        stored: Mapping[str, Any],
        layout: Sequence[Section],
        hints: Hints | None = None,
        *,
        without: Sequence[str] = (),
    ) -> None:
        """`stored` is a spec's `model_dump(mode="json")`, or some of its keys."""
        self.root = group_for(model, Setting("", stored=dict(stored)), hints or {}, without=without)
        self.layout = layout

    def read(self, post: QueryDict) -> None:
        self.root.read(post)

    def edit(self, instruction: str) -> None:
        """Do what a list's button asks: `NAME:add:KIND`, `NAME:remove:ROW` or `NAME:up:ROW`."""
        name, action, argument = [*instruction.split(":"), "", ""][:3]
        for control in list(self.root.walk()):
            if isinstance(control, Rows) and control.name == name:
                control.edit(action, argument)

    def data(self) -> dict[str, Any]:
        """The entry as the config file would write it."""
        for control in self.root.walk():
            if isinstance(control, Pairs) and not self.faulty:
                control.mark_unusable_keys()
        if self.faulty:
            raise Invalid(self.faulty[0].errors[0], field=self.faulty[0].name.partition("-")[0])
        return self.root.value()

    def refuse(self, refusal: Refused) -> None:
        """Put each problem at its control."""
        said = {message for control in self.faulty for message in control.errors}
        for place, message in refusal.problems:
            control = self.root.at(f".{place}")
            if isinstance(control, Lines) and (entry := re.search(r"\[(\d+)\]$", place)):
                message = f"Entry {int(entry[1]) + 1}: {message}"
            if message not in said:
                (self.root if isinstance(control, Fixed) else control).errors.append(message)

    @property
    def typed_secrets(self) -> list[Control]:
        return [control for control in self.root.walk() if isinstance(control, Password) and control.changed]

    @property
    def faulty(self) -> list[Control]:
        return [control for control in self.root.walk() if control.errors]

    @property
    def parts(self) -> list[Part]:
        controls = {key: control for key, control in self.root.controls.items() if not isinstance(control, Fixed)}
        rest = [key for key in controls if not any(key in section.fields for section in self.layout)]
        layout = [*self.layout]
        if not any(REST in section.fields for section in layout):
            layout.append(Section("More settings", [REST], folded=True))
        parts = []
        for section in layout:
            keys = [key for field in section.fields for key in (rest if field == REST else [field])]
            parts.append(Part(section, [controls[key] for key in keys if key in controls]))
        return [part for part in parts if part.controls]
