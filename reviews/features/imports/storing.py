"""Storing checked rows as items. A row that was imported before makes no second item."""

import json
import time
import zlib
from collections.abc import Iterable
from typing import NamedTuple

from django.db import connection, transaction

from reviews.core.errors import Refused
from reviews.engine import workflow
from reviews.engine.workflow import Submission
from reviews.models import Membership, Pipeline

from .identity import Entry, remember, unknown


class Stored(NamedTuple):
    created: int
    refused: list[tuple[int, Refused]]
    """By row. They passed the check, but the pipeline or its items have changed since."""


@transaction.atomic
def store(member: Membership | None, pipeline: Pipeline, entries: list[Entry], *, batch: str = "") -> Stored:
    # The lock makes two imports of one file take turns.
    Pipeline.objects.select_for_update(no_key=True).only("pk").get(pk=pipeline.pk)
    entries = unknown(entries)
    submissions = [entry.submission for entry in entries]
    results = workflow.submit_all(member, pipeline, submissions, imported=True, batch=batch)
    created = []
    refused = []
    for entry, result in zip(entries, results, strict=True):
        if isinstance(result, Refused):
            refused.append((entry.number, result))
        elif result.created:
            created.append((entry, result.item))
    remember(created)
    return Stored(len(created), refused)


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
        (entry.number, entry.key, entry.submission.model_dump(exclude_defaults=True), entry.cells_key)
        for entry in entries
    ]
    return zlib.compress(json.dumps(rows).encode(), 1)


def unpack(data: bytes | memoryview) -> list[Entry]:
    rows = json.loads(zlib.decompress(data))
    return [Entry(number, key, Submission(**fields), *more) for number, key, fields, *more in rows]
