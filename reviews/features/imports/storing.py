"""Storing checked rows as items. A row that was imported before makes no second item."""

import json
import time
import zlib
from collections.abc import Iterable
from typing import NamedTuple

from django.db import connection, transaction

from reviews.core.errors import Refused
from reviews.core.tables.table import Cell
from reviews.engine import workflow
from reviews.engine.workflow import Submission
from reviews.models import Item, Membership, Pipeline
from reviews.models.imports import Import, SheetRow

from .identity import Entry, known, remember


class Other(NamedTuple):
    """A row that makes no item."""

    number: int
    cells: list[Cell]
    item: int | None
    """The id of the item that it made before. None for a bad row."""


class Stored(NamedTuple):
    created: int
    refused: list[tuple[int, Refused]]
    """By row. They passed the check, but the pipeline or its items have changed since."""


@transaction.atomic
def store(member: Membership | None, upload: Import, entries: list[Entry]) -> Stored:
    pipeline = upload.pipeline
    # The lock makes two imports of one file take turns.
    Pipeline.objects.select_for_update(no_key=True).only("pk").get(pk=pipeline.pk)
    items = known(entries)
    fresh = [entry for entry in entries if entry.number not in items and not entry.is_repeat]
    submissions = [entry.submission for entry in fresh]
    results = workflow.submit_all(member, pipeline, submissions, imported=True, batch=str(upload.pk))
    created = []
    refused = []
    for entry, result in zip(fresh, results, strict=True):
        if isinstance(result, Refused):
            refused.append((entry.number, result))
            continue
        items[entry.number] = result.item.pk
        if result.created:
            created.append((entry, result.item))
    remember(created)
    items |= known([entry for entry in entries if entry.is_repeat])
    _add_rows(upload, (Other(entry.number, entry.cells, items.get(entry.number)) for entry in entries))
    return Stored(len(created), refused)


@transaction.atomic
def store_others(upload: Import, others: list[Other]) -> None:
    """A row whose item was erased since the check is dropped."""
    left = set(Item.objects.filter(pk__in=[each.item for each in others if each.item]).values_list("pk", flat=True))
    _add_rows(upload, (each for each in others if each.item is None or each.item in left))


def first(entries: list[Entry], count: int) -> list[Entry]:
    """The opening entries that make at most this many items."""
    places = [index for index, entry in enumerate(entries) if not entry.is_repeat]
    return entries[: places[count]] if count < len(places) else entries


def _add_rows(upload: Import, rows: Iterable[Other]) -> None:
    SheetRow.objects.bulk_create(
        SheetRow(upload_id=upload.pk, number=row.number, item_id=row.item, cells=row.cells) for row in rows
    )


def enlarge_sqlite_cache() -> None:
    """For a process that only imports. Random ids touch index pages all over, more than SQLite keeps by default."""
    if connection.vendor == "sqlite":
        with connection.cursor() as cursor:
            cursor.execute("PRAGMA cache_size = -64000")
            cursor.execute("PRAGMA wal_autocheckpoint = 16000")


def yield_to_other_writers(batches: int) -> None:
    """On SQLite, pause after every sixth batch.

    A writer in another process retries the write lock only every 100 ms, and would miss the short gaps between batches.
    """
    if connection.vendor == "sqlite" and batches % 6 == 0:
        time.sleep(0.11)


def pack(entries: Iterable[Entry]) -> bytes:
    rows = [
        (e.number, e.key, e.submission.model_dump(exclude_defaults=True), e.cells_key, e.cells, e.is_repeat)
        for e in entries
    ]
    return zlib.compress(json.dumps(rows).encode(), 1)


def unpack(data: bytes | memoryview) -> list[Entry]:
    rows = json.loads(zlib.decompress(data))
    return [Entry(number, key, Submission(**fields), *more) for number, key, fields, *more in rows]


def pack_others(others: list[Other]) -> bytes:
    return zlib.compress(json.dumps(others).encode(), 1)


def unpack_others(data: bytes | memoryview) -> list[Other]:
    return [Other(*row) for row in json.loads(zlib.decompress(data))]
