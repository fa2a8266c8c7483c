"""Where each column of a table goes."""

from functools import cached_property

from reviews.core.errors import Invalid
from reviews.core.tables.own_export import is_returned_sheet, result_name
from reviews.core.tables.table import Options, Table, fold, listed, loosely, quoted
from reviews.core.values import canonical_text
from reviews.models import PipelineVersion

INPUT, DRAFT_FIELD = "inputs.", "fields."
METADATA, IGNORE = "metadata", "ignore"
FIELDS = {"external_id": "External id", "priority": "Priority", "draft": "Draft"}


def targets(version: PipelineVersion) -> dict[str, str]:
    """Every place that a column can go to, with its label."""
    inputs = {INPUT + entry.name: f"Input: {entry.label}" for entry in version.inputs}
    fields = {DRAFT_FIELD + field.name: f"Draft: {field.title}" for field in version.spec.fields}
    return inputs | FIELDS | fields | {METADATA: "Metadata", IGNORE: "Leave out"}


def expected_names(version: PipelineVersion, options: Options) -> set[str]:
    """The headings that tell a header from a title or from data."""
    return {*_by_name(version), *map(loosely, (*options.columns, *options.earlier))} - {""}


class Mapping:
    """A column goes where it is chosen to go, else where it went before, else by its name."""

    def __init__(self, version: PipelineVersion, table: Table, options: Options) -> None:
        self.version = version
        self.table = table
        self.chosen = {self._column(name): self._target(target) for name, target in options.columns.items()}
        self.doubt = ""
        """Why a column that has an input's name was not given to it."""
        self.columns = self._assign(self.chosen)
        self.remembered = self._still_fitting(options.earlier)
        if self.remembered:
            self.chosen |= self.remembered
            self.columns = self._assign(self.chosen)

    def require_complete(self) -> None:
        """Refuse a mapping under which no row could be right."""
        for target in targets(self.version).keys() - {METADATA, IGNORE}:
            sources = [column for column, goes_to in self.columns.items() if goes_to == target]
            name = quoted(target.removeprefix(INPUT))
            if len(sources) > 1:
                raise Invalid(f"The columns {listed(sources)} would each fill {name}. Choose one.", field="columns")
            if sources and sources[0] in self.table.repeated - self.chosen.keys():
                raise Invalid(f"Several columns are named {quoted(sources[0])}. Choose one.", field="columns")
        if self.doubt:
            raise Invalid(self.doubt, field="columns")
        missing = self._missing(self.columns)
        if missing:
            message = f"No column fills {listed(missing)}, which the pipeline needs."
            raise Invalid(f"{message} The file has {listed(self.table.columns)}.", field="columns")

    def departures(self) -> dict[str, str]:
        """The choices that the names alone would not give."""
        by_name = Mapping(self.version, self.table, Options()).columns
        return {column: target for column, target in self.chosen.items() if by_name.get(column) != target}

    def _assign(self, chosen: dict[str, str]) -> dict[str, str]:
        free = {name: target for name, target in _by_name(self.version).items() if target not in chosen.values()}
        exact = {entry.name: INPUT + entry.name for entry in self.version.inputs}
        exact = {name: target for name, target in exact.items() if target not in chosen.values()}
        columns, results = {}, self._results
        for column in self.table.columns:
            if column in chosen:
                columns[column] = chosen[column]
            elif column in results:
                columns[column] = IGNORE
            elif column in self.table.nested:
                columns[column] = METADATA
            elif self.table.exported:
                columns[column] = self._in_export(column, free)
            else:
                columns[column] = exact.get(column) or free.get(loosely(column), METADATA)
        self._add_nested(columns, free, chosen)
        self._hold_back_numbers(columns, chosen)
        return columns

    @cached_property
    def _results(self) -> list[str]:
        """The columns that were added when this sheet came back, if it did. Its items may be of any version."""
        if not is_returned_sheet(self.table):
            return []
        declared = self.version.pipeline.versions.values_list("config__fields", flat=True)
        names = {"approved_text", *(field["name"] for fields in declared for field in fields or ())}
        *columns, state = self.table.columns
        results = []
        while len(columns) > 1 and (name := result_name(self.table.headings.get(columns[-1], ""))) in names:
            names.remove(name)
            results.append(columns.pop())
        return [*results, state] if results else []

    def _in_export(self, column: str, free: dict[str, str]) -> str:
        """What became of an item is left out, so that the row is the work that was asked for."""
        if column.startswith(INPUT):
            return free.get(loosely(column.removeprefix(INPUT)), METADATA)
        if column == "approved_text" and not self.version.spec.writer:
            return free.get("draft", IGNORE)
        if column in FIELDS:
            return free.get(loosely(column), IGNORE)
        return METADATA if column.startswith(f"{METADATA}.") else IGNORE

    def _add_nested(self, columns: dict[str, str], free: dict[str, str], chosen: dict[str, str]) -> None:
        """Keys inside an object go by their names only in the object that has what the outer keys lack."""
        needed = self._missing(columns)
        named = {
            column: free[loosely(keys[-1])]
            for column, keys in self.table.nested.items()
            if loosely(keys[-1]) in free and column not in chosen
        }
        parents = {
            self.table.nested[column][:-1] for column, target in named.items() if target.removeprefix(INPUT) in needed
        }
        filled = set(columns.values())
        for column, target in named.items():
            if self.table.nested[column][:-1] in parents and target not in filled:
                columns[column] = target

    def _hold_back_numbers(self, columns: dict[str, str], chosen: dict[str, str]) -> None:
        """“Ticket #” has the name of the input `ticket`, but beside “Description” it is hardly the ticket."""
        self.doubt = ""
        unused = [column for column, target in columns.items() if target == METADATA and column not in chosen]
        for column, target in columns.items():
            is_numbered = column.endswith("#") and target.startswith(INPUT) and not target.endswith("#")
            if not is_numbered or column in chosen or self._has_sentences(column):
                continue
            others = list(filter(self._has_sentences, unused))
            if others:
                columns[column] = METADATA
                name = quoted(target.removeprefix(INPUT))
                self.doubt = (
                    f"Which column is {name}? {quoted(column)} holds numbers, and the text is in {listed(others)}."
                )

    def _has_sentences(self, column: str) -> bool:
        return any(" " in canonical_text(self.table.value(row, column)).strip() for row in self.table.sample)

    def _still_fitting(self, earlier: dict[str, str]) -> dict[str, str]:
        """An earlier choice gives way to a column that has the target's own name."""
        known = targets(self.version)
        by_name = {loosely(name): target for name, target in earlier.items() if target in known}
        open_columns = [column for column in self.columns if column not in self.chosen and loosely(column) in by_name]
        taken = {target for column, target in self.columns.items() if column not in open_columns}
        fitting = {}
        for column in open_columns:
            target = by_name[loosely(column)]
            if target in (METADATA, IGNORE) or target not in taken:
                fitting[column] = target
                taken.add(target)
        return fitting

    def _missing(self, columns: dict[str, str]) -> list[str]:
        needed = [INPUT + entry.name for entry in self.version.inputs if entry.required]
        has_fields = any(target.startswith(DRAFT_FIELD) for target in columns.values())
        needed += [] if self.version.spec.writer or has_fields else ["draft"]
        return [target.removeprefix(INPUT) for target in needed if target not in columns.values()]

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
    # Beside a writer, a column called “title” is more likely the old one than a draft.
    drafted = () if version.spec.writer else version.spec.fields
    names = {loosely(name): DRAFT_FIELD + field.name for field in drafted for name in (field.title, field.name)}
    names |= {loosely(entry.label): INPUT + entry.name for entry in version.inputs}
    names |= {loosely(field): field for field in FIELDS}
    return names | {loosely(entry.name): INPUT + entry.name for entry in version.inputs}
