"""Where each column goes, and a row as a submission."""

import json
import re
import unicodedata
from typing import Any

from reviews.core import limits
from reviews.core.errors import Invalid
from reviews.core.tables.table import Options, Row, Table, fold, listed, loosely, quoted
from reviews.core.values import is_blank
from reviews.models import PipelineVersion

from .submitting import Submission

INPUT = "inputs."
METADATA, IGNORE = "metadata", "ignore"
FIELDS = {"external_id": "External id", "priority": "Priority", "draft": "Draft"}

_NUMBER = re.compile(r"[+-]?\d{1,9}(\.\d{0,2})?(e[+-]?\d{1,2})?", re.IGNORECASE)


def targets(version: PipelineVersion) -> dict[str, str]:
    """Every place that a column can go to, with its label."""
    inputs = {INPUT + entry.name: f"Input: {entry.label}" for entry in version.inputs}
    return inputs | FIELDS | {METADATA: "Metadata", IGNORE: "Leave out"}


def expected_names(version: PipelineVersion, options: Options) -> set[str]:
    """The headings that tell a header from a title or from data."""
    return {*_by_name(version), *map(loosely, options.columns)} - {""}


class Mapping:
    def __init__(self, version: PipelineVersion, table: Table, chosen: dict[str, str]) -> None:
        """Columns that are not `chosen` go by their names."""
        self.version, self.table = version, table
        self.chosen = {self._column(name): self._target(target) for name, target in chosen.items()}
        free = {name: target for name, target in _by_name(version).items() if target not in self.chosen.values()}
        exact = {
            entry.name: INPUT + entry.name for entry in version.inputs if INPUT + entry.name not in self.chosen.values()
        }
        self.columns = {
            column: self.chosen.get(column) or exact.get(column) or free.get(loosely(column), METADATA)
            for column in table.columns
        }
        sources = {target: column for column, target in self.columns.items()}
        self._sources = {e.name: sources[INPUT + e.name] for e in version.inputs if INPUT + e.name in sources}
        self._all_optional = bool(version.inputs) and not any(entry.required for entry in version.inputs)

    def require_complete(self) -> None:
        """Refuse a mapping under which no row could be right."""
        for target in targets(self.version).keys() - {METADATA, IGNORE}:
            sources = [column for column, goes_to in self.columns.items() if goes_to == target]
            name = quoted(target.removeprefix(INPUT))
            if len(sources) > 1:
                raise Invalid(f"The columns {listed(sources)} would each fill {name}. Choose one.", field="columns")
            if sources and sources[0] in self.table.repeated - self.chosen.keys():
                raise Invalid(f"Several columns are named {quoted(sources[0])}. Choose one.", field="columns")
        needed = [INPUT + entry.name for entry in self.version.inputs if entry.required]
        needed += [] if self.version.spec.writer else ["draft"]
        if missing := [target.removeprefix(INPUT) for target in needed if target not in self.columns.values()]:
            message = f"No column fills {listed(missing)}, which the pipeline needs."
            raise Invalid(f"{message} The file has {listed(self.table.columns)}.", field="columns")

    def inputs(self, row: Row) -> dict[str, Any]:
        return {name: row.values[column] for name, column in self._sources.items() if column in row.values}

    def submission(self, row: Row) -> Submission:
        if row.problem:
            raise Invalid(row.problem)
        fields: dict[str, Any] = {}
        metadata: dict[str, Any] = {}
        for column, value in row.values.items():
            target = self.columns.get(column, METADATA)
            if target == METADATA:
                metadata |= value if column == METADATA and isinstance(value, dict) else {column: value}
            elif target in FIELDS and not is_blank(value):
                fields[target] = _READERS[target](value)
        inputs = self.inputs(row)
        if self._all_optional and "draft" not in fields and all(map(is_blank, inputs.values())):
            raise Invalid("Every input is empty.")
        return Submission(inputs=inputs, metadata=metadata, **fields)

    def _column(self, name: str) -> str:
        for column in (name, fold(name), *(c for c in self.table.columns if loosely(c) == loosely(name))):
            if column in self.table.columns:
                return column
        raise Invalid(f"There is no column {quoted(name)}. The file has {listed(self.table.columns)}.")

    def _target(self, name: str) -> str:
        known = targets(self.version)
        for target in (name, INPUT + name):
            if target in known:
                return target
        choices = [target.removeprefix(INPUT) for target in known]
        raise Invalid(f"A column cannot go to {quoted(name)}. Choose from {listed(choices, len(choices))}.")


def _by_name(version: PipelineVersion) -> dict[str, str]:
    """An input's name wins over a field's, and that over an input's label."""
    names = {loosely(entry.label): INPUT + entry.name for entry in version.inputs}
    names |= {loosely(field): field for field in FIELDS}
    return names | {loosely(entry.name): INPUT + entry.name for entry in version.inputs}


def _external_id(value: Any) -> str:
    if isinstance(value, bool | list | dict):
        raise Invalid("This must be text or a number.", field="external_id")
    text = str(value).strip()
    limits.check(text, field="external_id", limit=limits.EXTERNAL_ID)
    return text


def _priority(value: Any) -> int:
    """1.000 and 1,000 could be one or a thousand, so neither passes."""
    text = unicodedata.normalize("NFKC", str(value)).strip().replace(",", ".")
    if not (_NUMBER.fullmatch(text) and float(text).is_integer() and abs(float(text)) <= limits.PRIORITY):
        message = f"{quoted(str(value))} is not a whole number from -{limits.PRIORITY} to {limits.PRIORITY}."
        raise Invalid(message, field="priority")
    return int(float(text))


def _draft(value: Any) -> str:
    limits.check(value, field="draft")
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


_READERS = {"external_id": _external_id, "priority": _priority, "draft": _draft}
