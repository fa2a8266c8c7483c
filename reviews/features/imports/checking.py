"""One pass over a whole file, which stores no item and says what importing it would do."""

import random
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import IO, Any

from pydantic import BaseModel

from agents.models.tokens import estimate_tokens
from agents.words import storable, storable_json
from reviews.core import limits
from reviews.core.errors import Conflict, Invalid, Missing, Refused
from reviews.core.tables import reading
from reviews.core.tables.table import Cell, Options, Row, Table, check_length, listed, quoted
from reviews.core.values import canonical_text, is_blank
from reviews.engine import workflow
from reviews.engine.providers.estimates import Estimate
from reviews.engine.workflow import Submission
from reviews.engine.workflow.column_mapping import INPUT, Mapping, expected_names, targets
from reviews.engine.workflow.estimate import estimate
from reviews.engine.workflow.rows import RowReader
from reviews.models import Pipeline, State

from .identity import Entry, Keys, differences, known
from .originals import Originals
from .storing import Other

BATCH_ROWS = 500
BATCH_CHARACTERS = 2_000_000
"""A batch is one transaction, so these bound how long an import holds the database."""
MOST_CANCELLED = 20_000
PREVIEW_ROWS = 5
SAMPLE_ROWS = 100
MAX_CAUSES = 20
MAX_LISTED = 1000


class Cause(BaseModel):
    """The rows that are bad for one reason."""

    message: str
    rows: list[int] = []
    count: int = 0

    def numbers(self, most: int = 60) -> str:
        shown = self.rows[:most]
        more = f" and {self.count - len(shown):,} more" if self.count > len(shown) else ""
        noun = "Rows" if self.count > 1 else "Row"
        return f"{noun} {', '.join(map(str, shown))}{more}"


class Report(BaseModel):
    columns: list[tuple[str, str]] = []
    """Each column and where it goes. It is a list because PostgreSQL reorders the keys of an object."""
    departures: dict[str, str] = {}
    """The columns that do not go by their names, to be remembered for the next file."""
    headings: list[str] = []
    preview: list[tuple[int, list[str]]] = []
    notes: list[str] = []
    error: str = ""
    """Why the file as a whole cannot be imported."""
    error_option: str = ""
    new: int = 0
    known: int = 0
    cancelled: list[int] = []
    """The ids of the known rows' items that were cancelled, so that they can be redone."""
    bad: int = 0
    causes: list[Cause] = []
    estimate: Estimate | None = None

    @property
    def rows(self) -> int:
        return self.new + self.known + self.bad

    def add_bad(self, number: int, refusal: Refused) -> None:
        self.bad += 1
        message = explain(refusal)
        cause = next((cause for cause in self.causes if cause.message == message), None)
        if cause is None:
            # Past the limit, all further causes share one last entry.
            if len(self.causes) < MAX_CAUSES:
                self.causes.append(Cause(message=message))
            elif len(self.causes) == MAX_CAUSES:
                self.causes.append(Cause(message="Other problems."))
            cause = self.causes[-1]
        cause.count += 1
        if len(cause.rows) < MAX_LISTED:
            cause.rows.append(number)


def explain(refusal: Refused) -> str:
    """A row's problems in the words of someone who has the file open."""
    sentences = []
    for field, message in refusal.problems:
        name = field.removeprefix(INPUT).removeprefix("metadata.")
        if isinstance(refusal, Missing):
            sentences.append(f"{quoted(name)} is empty.")
        else:
            sentences.append(f"{name}: {message}" if name else message)
    return " ".join(sentences)


class Check:
    """Go through `batches()` for the rows that are new; `report` is then complete."""

    def __init__(
        self,
        pipeline: Pipeline,
        options: Options,
        *,
        on_inputs: Callable[[dict[str, Any]], object] | None = None,
        on_bad: Callable[[int, Refused], object] | None = None,
        on_others: Callable[[list[Other]], object] | None = None,
    ) -> None:
        self.pipeline = pipeline
        self.options = options
        self.on_inputs = on_inputs
        self.on_bad = on_bad
        self.on_others = on_others
        self.report = Report()
        self._others: list[Other] = []
        self._keys = Keys(pipeline)
        self._ids: dict[str, tuple[int, int]] = {}
        """For each external id, its first row's number and a hash of that row's key."""
        self._sample: list[Submission] = []
        self._draft_tokens: list[int] = []
        self._random = random.Random(0)

    def batches(self, file: IO[bytes], name: str) -> Iterator[list[Entry]]:
        """Raises `Refused` when the file as a whole cannot be imported."""
        if self.pipeline.archived:
            raise Conflict(f"The pipeline “{self.pipeline}” is archived and takes no new items.")
        version = self.pipeline.version
        report = self.report
        table = reading.read(file, name, expected_names(version, self.options), self.options)
        for column in table.columns:
            if not limits.is_storable(column):
                raise Invalid(f"The column name {quoted(column)} has a character that cannot be stored. Remove it.")
        mapping = Mapping(version, table, self.options)
        report.columns = list(mapping.columns.items())
        report.departures = mapping.departures()
        report.notes = [*table.notes, *_remembered(mapping)]
        report.preview = [(row.number, _preview(table, row)) for row in table.sample[:PREVIEW_ROWS] if row.values]
        if table.columns:
            mapping.require_complete()
        if not table.sample:
            raise Invalid("The file has no rows to import.")
        originals = Originals(mapping)
        for batch in self._valid_batches(RowReader(mapping), originals, table.rows):
            if new := self._new_entries(batch):
                yield new
            if self._others and self.on_others:
                self.on_others(self._others)
            self._others = []
        report.headings = storable_json(originals.headings)
        report.causes.sort(key=lambda cause: cause.rows[0])
        if report.new:
            sample = [each.inputs for each in self._sample]
            report.estimate = estimate(self.pipeline, sample, items=report.new, drafts=self._draft_tokens)

    def _valid_batches(self, reader: RowReader, originals: Originals, rows: Iterator[Row]) -> Iterator[list[Entry]]:
        batch: list[Entry] = []
        size = 0
        for count, row in enumerate(rows, 1):
            check_length(count)
            if self.on_inputs and not row.problem:
                self.on_inputs(reader.inputs(row))
            cells = originals.cells(row)
            try:
                submission = reader.submission(row)
                workflow.check_submission(self.pipeline, submission)
                entry = self._keys.entry(row, submission, _plain(reader, row))
                batch.append(entry._replace(cells=cells, is_repeat=self._repeats_an_id(entry)))
            except Refused as refusal:
                self._refuse(row.number, cells, refusal)
            size += sum(len(str(cell)) for cell in cells)
            if count % BATCH_ROWS == 0 or size >= BATCH_CHARACTERS:
                yield batch
                batch, size = [], 0
        yield batch

    def _repeats_an_id(self, entry: Entry) -> bool:
        external_id = entry.submission.external_id
        if not external_id:
            return False
        number, content = self._ids.setdefault(external_id, (entry.number, hash(entry.key)))
        if content != hash(entry.key):
            raise Conflict(f"{quoted(external_id)} is also in row {number}, with other content.", field="external_id")
        return number != entry.number

    def _new_entries(self, batch: list[Entry]) -> list[Entry]:
        """A repeat of a new row goes with them, since its item does not exist yet."""
        imported = known(batch)
        ids = [
            each.submission.external_id for each in batch if each.submission.external_id and each.number not in imported
        ]
        taken = self.pipeline.items.filter(external_id__in=ids).exclude(external_id="")
        items = {item.external_id: item for item in taken}
        found = self.pipeline.items.filter(pk__in=[*imported.values(), *(item.pk for item in items.values())])
        room = MOST_CANCELLED - len(self.report.cancelled)
        self.report.cancelled += found.filter(state=State.CANCELLED).values_list("pk", flat=True)[:room]
        new = []
        for entry in batch:
            submission = entry.submission
            item = items.get(submission.external_id or "")
            if item and item.fingerprint != submission.fingerprint and (names := differences(item, submission)):
                message = f"It was submitted before with other content in {listed(names)}."
                self._refuse(entry.number, entry.cells, Conflict(message, field="external_id"))
            elif item_id := item.pk if item else imported.get(entry.number):
                self.report.known += 1
                self._others.append(Other(entry.number, entry.cells, item_id))
            elif entry.is_repeat:
                self.report.known += 1
                new.append(entry)
            else:
                self._count(submission)
                new.append(entry)
        return new

    def _count(self, submission: Submission) -> None:
        """Count a new row. Reservoir sampling keeps an even sample of the whole file for the estimate."""
        self.report.new += 1
        if draft := submission.draft or submission.fields:
            self._draft_tokens.append(estimate_tokens(canonical_text(draft)))
        if len(self._sample) < SAMPLE_ROWS:
            self._sample.append(submission)
            return
        place = self._random.randrange(self.report.new)
        if place < SAMPLE_ROWS:
            self._sample[place] = submission

    def _refuse(self, number: int, cells: list[Cell], refusal: Refused) -> None:
        self.report.add_bad(number, refusal)
        self._others.append(Other(number, cells, None))
        if self.on_bad:
            self.on_bad(number, refusal)


def _plain(reader: RowReader, row: Row) -> Submission | None:
    if row.plain is not None:
        with suppress(Refused):
            return reader.submission(Row(row.number, row.plain))
    return None


def _remembered(mapping: Mapping) -> Iterator[str]:
    labels = targets(mapping.version)
    choices = [f"{quoted(column)} as {labels[target]}" for column, target in mapping.remembered.items()]
    if choices:
        yield f"Chosen earlier: {', '.join(choices)}."


def _preview(table: Table, row: Row) -> list[str]:
    values = [table.value(row, column) for column in table.columns]
    texts = ["" if is_blank(value) else canonical_text(value) for value in values]
    return [storable(text if len(text) <= 160 else f"{text[:160]}…") for text in texts]
