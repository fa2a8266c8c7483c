"""Labelled examples from a file, so that a pipeline with no decisions yet can be backtested."""

import hashlib
from typing import IO, Any, NamedTuple

from django.db import transaction

from agents.transcript import Content
from agents.words import storable
from reviews.core import limits
from reviews.core.errors import Invalid
from reviews.core.event_types import EventType
from reviews.core.tables import reading
from reviews.core.tables.table import Options, Row, Table, listed, loosely, quoted
from reviews.core.values import canonical_text, is_blank
from reviews.engine import events
from reviews.engine.config.store import lock_team
from reviews.engine.workflow.column_mapping import DRAFT_FIELD, METADATA, Mapping, expected_names
from reviews.engine.workflow.rows import RowReader
from reviews.models import Pipeline, PipelineVersion, User
from reviews.models.learning import Example, ExampleFile

MOST = 20_000
GOOD_WORDS = ("good", "approved", "approve", "pass", "true", "yes", "1")
BAD_WORDS = ("bad", "rejected", "reject", "declined", "decline", "edited", "fail", "false", "no", "0")


class Added(NamedTuple):
    new: int
    known: int

    def __str__(self) -> str:
        known = f" {self.known:,} had been imported before." if self.known else ""
        return f"Imported {self.new:,} labelled example{'' if self.new == 1 else 's'}.{known}"


def add(pipeline: Pipeline, file: IO[bytes], name: str, *, author: User | None = None) -> Added:
    """All rows or none. A row that an earlier file brought is left out."""
    examples = _read(pipeline, file, name)
    with transaction.atomic():
        lock_team(pipeline.team)
        known = set(Example.objects.filter(file__pipeline=pipeline).values_list("fingerprint", "good"))
        new = [example for example in examples if (example.fingerprint, example.good) not in known]
        for example in new:
            if (example.fingerprint, not example.good) in known:
                raise Invalid(f"Row {example.row}: an earlier file has the opposite label. Remove that file first.")
        if new:
            stored = pipeline.example_files.create(name=storable(name)[:200], author=author)
            for example in new:
                example.file = stored
            Example.objects.bulk_create(new, batch_size=500)
            events.audit(
                EventType.EXAMPLES_IMPORTED, pipeline.team, actor=author, pipeline=pipeline.slug, count=len(new)
            )
    return Added(len(new), len(examples) - len(new))


@transaction.atomic
def remove(file: ExampleFile, *, actor: User) -> None:
    pipeline = file.pipeline
    events.audit(
        EventType.EXAMPLES_REMOVED, pipeline.team, actor=actor, pipeline=pipeline.slug, count=file.examples.count()
    )
    file.delete()


def _read(pipeline: Pipeline, file: IO[bytes], name: str) -> list[Example]:
    version = pipeline.version
    headings = expected_names(version, Options()) | {"label", *_field_targets(version)}
    table = reading.read(file, name, headings, Options())
    mapping = _mapping(version, table)
    label = next((c for c, target in mapping.columns.items() if target == METADATA and loosely(c) == "label"), None)
    draft = next((column for column, target in mapping.columns.items() if target == "draft"), None)
    has_fields = any(target.startswith(DRAFT_FIELD) for target in mapping.columns.values())
    if label is None or not (draft or has_fields):
        instead = " In place of “draft”, it may have a column for each field." if version.spec.fields else ""
        raise Invalid(f"The file needs the columns “draft” and “label”.{instead} It has {listed(table.columns)}.")
    if label in table.repeated:
        raise Invalid("Several columns are named “label”. Keep one.")
    try:
        mapping.require_complete()
    except Invalid as invalid:
        raise Invalid(invalid.message) from None
    examples: list[Example] = []
    reader = RowReader(mapping)
    for row in table.rows:
        if len(examples) == MOST:
            raise Invalid(f"The file has more than {MOST:,} examples. Split it.")
        try:
            reader.check_cells(row)
            text = table.value(row, draft) if draft else _fields_as_text(reader, row)
            examples.append(_example(row, reader.inputs(row), text, table.value(row, label)))
        except Invalid as invalid:
            raise Invalid(f"Row {row.number}: {invalid}") from None
    if not examples:
        raise Invalid("The file has no rows.")
    return examples


def _field_targets(version: PipelineVersion) -> dict[str, str]:
    fields = version.spec.fields
    return {loosely(name): DRAFT_FIELD + field.name for field in fields for name in (field.title, field.name)}


def _mapping(version: PipelineVersion, table: Table) -> Mapping:
    """Every row here brings a draft, so a spare column with a field's name is that field, even beside a writer."""
    by_name = Mapping(version, table, Options())
    if "draft" in by_name.columns.values():
        return by_name
    targets = _field_targets(version)
    targets.pop("label", None)
    spare = [column for column, target in by_name.columns.items() if target == METADATA]
    chosen = {column: targets[loosely(column)] for column in spare if loosely(column) in targets}
    return Mapping(version, table, Options(columns=chosen))


def _fields_as_text(reader: RowReader, row: Row) -> str:
    fields = reader.submission(row).fields
    return Content.of_fields(fields).text if fields else ""


def _example(row: Row, inputs: dict[str, Any], draft: Any, label: Any) -> Example:
    limits.check(inputs, field="inputs")
    limits.check(draft, field="draft")
    limits.check(label, field="label")
    if is_blank(draft):
        raise Invalid("The draft is empty.")
    word = "" if label is None else canonical_text(label).strip().lower()
    if word not in GOOD_WORDS + BAD_WORDS:
        raise Invalid(f"The label is {quoted(word) if word else 'empty'}. Write good or bad.")
    inputs = {name: value for name, value in inputs.items() if value is not None}
    text = canonical_text(draft)
    fingerprint = hashlib.sha256(canonical_text([inputs, text]).encode()).hexdigest()
    return Example(row=row.number, inputs=inputs, text=text, good=word in GOOD_WORDS, fingerprint=fingerprint)
