"""A table's row as a submission."""

import json
import re
import unicodedata
from typing import Any

from agents.fields import FieldSpec
from reviews.core import limits
from reviews.core.errors import Invalid
from reviews.core.tables.table import Row, error_in_cell, quoted
from reviews.core.values import is_blank

from .column_mapping import DRAFT_FIELD, FIELDS, IGNORE, INPUT, METADATA, Mapping
from .submitting import Submission

PRIORITIES = {
    **dict.fromkeys(("urgent", "critical", "highest"), 2),
    "high": 1,
    **dict.fromkeys(("normal", "medium", "standard"), 0),
    "low": -1,
    "lowest": -2,
}
# A spreadsheet that is saved as CSV writes these in place of a formula's result.
_FORMULA_ERRORS = {"#N/A", "#REF!", "#VALUE!", "#DIV/0!", "#NAME?", "#NUM!", "#NULL!", "#SPILL!", "#ERROR!"}
_NUMBER = re.compile(r"[+-]?\d{1,9}(\.\d{0,2})?(e[+-]?\d{1,2})?", re.IGNORECASE)


class RowReader:
    def __init__(self, mapping: Mapping) -> None:
        self.table = mapping.table
        self.columns = mapping.columns
        sources = {target: column for column, target in self.columns.items()}
        inputs = mapping.version.inputs
        self._inputs = {entry.name: sources[INPUT + entry.name] for entry in inputs if INPUT + entry.name in sources}
        self._fields = {field: sources[field] for field in FIELDS if field in sources}
        declared = ((field, sources.get(DRAFT_FIELD + field.name)) for field in mapping.version.spec.fields)
        self._draft_fields = {column: field for field, column in declared if column}
        self._taken_out = [keys for column, keys in self.table.nested.items() if self.columns[column] != METADATA]
        self._all_optional = bool(inputs) and not any(entry.required for entry in inputs)

    def inputs(self, row: Row) -> dict[str, Any]:
        values = {name: self.table.value(row, column) for name, column in self._inputs.items()}
        return {name: value for name, value in values.items() if value is not None or self._inputs[name] in row.values}

    def check_cells(self, row: Row) -> None:
        if row.problem:
            raise Invalid(row.problem)
        for column, fault in row.faults.items():
            if self.columns.get(column) != IGNORE:
                raise Invalid(fault, field=column)
        for column in (*self._inputs.values(), *self._fields.values(), *self._draft_fields):
            value = row.values.get(column)
            if isinstance(value, str) and value in _FORMULA_ERRORS:
                raise Invalid(error_in_cell(value), field=column)

    def submission(self, row: Row) -> Submission:
        self.check_cells(row)
        values = {field: self.table.value(row, column) for field, column in self._fields.items()}
        if self.table.exported and self._fields.get("draft") == "approved_text":
            values["draft"] = values["draft"] or row.values.get("unapproved_draft")
        fields = {field: _READERS[field](value) for field, value in values.items() if not is_blank(value)}
        drafted = ((field, self.table.value(row, column)) for column, field in self._draft_fields.items())
        if draft := {field.name: _field_value(field, value) for field, value in drafted if not is_blank(value)}:
            fields["fields"] = draft
        inputs = self.inputs(row)
        if self._all_optional and fields.keys().isdisjoint({"draft", "fields"}) and all(map(is_blank, inputs.values())):
            raise Invalid("Every input is empty.")
        return Submission(inputs=inputs, metadata=self._metadata(row), **fields)

    def _metadata(self, row: Row) -> dict[str, Any]:
        values = row.values
        for keys in self._taken_out:
            values = without(values, keys)
        metadata: dict[str, Any] = {}
        for column, value in values.items():
            if self.columns.get(column, METADATA) != METADATA:
                continue
            if column == METADATA and isinstance(value, dict):
                metadata |= value
            elif not self.table.exported:
                metadata[column] = value
            elif not is_blank(value):
                metadata[column.removeprefix(f"{METADATA}.")] = value
        return metadata


def without(values: dict[str, Any], keys: tuple[str, ...]) -> dict[str, Any]:
    """A copy without the value that `keys` lead to, and without an object that this leaves empty."""
    first, inner = keys[0], values.get(keys[0])
    if len(keys) > 1 and not isinstance(inner, dict):
        return values
    rest = without(inner, keys[1:]) if isinstance(inner, dict) and len(keys) > 1 else {}
    return values | {first: rest} if rest else {key: value for key, value in values.items() if key != first}


def _external_id(value: Any) -> str:
    if isinstance(value, bool | list | dict):
        raise Invalid("This must be text or a number.", field="external_id")
    text = str(value).strip()
    limits.check(text, field="external_id", limit=limits.EXTERNAL_ID)
    return text


def _priority(value: Any) -> int:
    """1.000 and 1,000 could be one or a thousand, so neither passes."""
    text = unicodedata.normalize("NFKC", str(value)).strip().replace(",", ".").lower()
    if text in PRIORITIES:
        return PRIORITIES[text]
    if not (_NUMBER.fullmatch(text) and float(text).is_integer() and abs(float(text)) <= limits.PRIORITY):
        numbers = f"a whole number from -{limits.PRIORITY} to {limits.PRIORITY}"
        raise Invalid(f"{quoted(str(value))} is not Urgent, High, Normal, Low or {numbers}.", field="priority")
    return int(float(text))


def _field_value(field: FieldSpec, value: Any) -> Any:
    if isinstance(value, str):
        return field.read(value)
    return field.read(str(value)) if type(value) is int and field.type in ("text", "choice") else value


def _draft(value: Any) -> str:
    limits.check(value, field="draft")
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


_READERS = {"external_id": _external_id, "priority": _priority, "draft": _draft}
