"""An item's inputs, grouped by how the review screen lays them out."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from reviews.core.text.readable import conversation
from reviews.models import Item

SHORT_INPUT = 40
LONG_INPUT = 400


class Input(NamedTuple):
    label: str
    value: Any


@dataclass
class InputGroups:
    passages: list[Input] = field(default_factory=list)
    """Text to read."""
    facts: list[Input] = field(default_factory=list)
    """Short values, in a table."""
    folded: list[Input] = field(default_factory=list)
    """Long material after the first passage, closed until it is asked for."""


def group_inputs(item: Item) -> InputGroups:
    """A conversation first, so that its newest message is in view. Then as the pipeline declares them, then others."""
    labels = {entry.name: entry.label for entry in item.version.inputs} if item.version else {}
    has_several = len(item.inputs) > 1
    groups = InputGroups()
    for name in labels | item.inputs:
        value = item.inputs.get(name)
        repeats_title = has_several and name in ("title", "subject") and value == item.title
        if value in (None, "") or repeats_title:
            continue
        entry = Input(labels.get(name) or name.replace("_", " ").capitalize(), value)
        size = len(str(value))
        if conversation(value):
            groups.passages.insert(0, entry)
        elif has_several and size <= SHORT_INPUT and not isinstance(value, dict | list):
            groups.facts.append(entry)
        elif size > LONG_INPUT and groups.passages:
            groups.folded.append(entry)
        else:
            groups.passages.append(entry)
    return groups
