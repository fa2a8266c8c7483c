"""A file's rows as they were, so that the sheet can be given back."""

import json
from typing import Any

from agents.words import storable_json
from reviews.core.tables.table import MAX_COLUMNS, Cell, Row
from reviews.engine.workflow.column_mapping import IGNORE, Mapping
from reviews.engine.workflow.rows import without


class Originals:
    """A column that is left out is not kept, since that is how people keep something out of Redraft."""

    def __init__(self, mapping: Mapping) -> None:
        table = mapping.table
        ignored = {column for column, target in mapping.columns.items() if target == IGNORE}
        self._ignored_places = {index for index, column in enumerate(table.headings) if column in ignored}
        self._ignored_keys = [table.nested.get(column, (column,)) for column in ignored]
        self._places_of_keys: dict[str, int] = {}
        self.headings = [heading for column, heading in table.headings.items() if column not in ignored]
        """It grows when a row is wider than the header."""

    def cells(self, row: Row) -> list[Cell]:
        if row.cells is None:
            cells = self._from_json(row.values)
        else:
            cells = [cell for index, cell in enumerate(row.cells[:MAX_COLUMNS]) if index not in self._ignored_places]
        while cells and cells[-1] == "":
            cells.pop()
        self.headings += [""] * (len(cells) - len(self.headings))
        return storable_json(cells)

    def _from_json(self, values: dict[str, Any]) -> list[Cell]:
        for keys in self._ignored_keys:
            values = without(values, keys)
        for key in values:
            if key not in self._places_of_keys and len(self.headings) < MAX_COLUMNS:
                self._places_of_keys[key] = len(self.headings)
                self.headings.append(key)
        return [_cell(values.get(key)) for key in self._places_of_keys]


def _cell(value: Any) -> Cell:
    if isinstance(value, dict | list):
        return json.dumps(value, ensure_ascii=False)
    return "" if value is None else value
