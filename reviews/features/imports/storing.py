"""Storing checked rows as items. A row that was imported before makes no second item."""

import hashlib
import json
import time
import unicodedata
import zlib
from collections import Counter
from collections.abc import Iterable
from functools import lru_cache
from typing import Any, NamedTuple

from django.db import connection, transaction

from reviews.core.errors import Refused
from reviews.core.tables.table import loosely
from reviews.core.values import canonical_text, is_blank
from reviews.engine import workflow
from reviews.engine.workflow import Submission
from reviews.models import Membership, Pipeline
from reviews.models.imports import ImportedRow

# Every row of a file has the same column names.
_normalized_name = lru_cache(maxsize=1024)(loosely)


class Entry(NamedTuple):
    number: int
    key: str
    submission: Submission


class Stored(NamedTuple):
    created: int
    refused: list[tuple[int, Refused]]
    """By row. They passed the check, but the pipeline or its items have changed since."""


class Keys:
    """Gives each row of one file a key: a hash of its content that does not depend on the file's format.

    Identical rows without an external id are numbered, so a file with two of them makes two items, once.
    """

    def __init__(self, pipeline: Pipeline) -> None:
        self.pipeline = pipeline.pk
        self.seen: Counter[bytes] = Counter()

    def of(self, submission: Submission) -> str:
        content = [
            _normalized_values(submission.inputs),
            _normalized_values(submission.metadata),
            _normalized_text(submission.draft or ""),
        ]
        digest = _digest(json.dumps([self.pipeline, submission.external_id, content]).encode())
        if submission.external_id:
            return digest.hex()
        self.seen[digest] += 1
        return _digest(b"%b%d" % (digest, self.seen[digest])).hex()


def unknown(entries: list[Entry]) -> list[Entry]:
    """The entries that no import has stored."""
    known = ImportedRow.objects.filter(key__in=[entry.key for entry in entries]).values_list("key", flat=True)
    keys = {key.hex for key in known}
    return [entry for entry in entries if entry.key not in keys]


@transaction.atomic
def store(member: Membership | None, pipeline: Pipeline, entries: list[Entry], *, batch: str = "") -> Stored:
    # The lock makes two imports of one file take turns.
    Pipeline.objects.select_for_update(no_key=True).only("pk").get(pk=pipeline.pk)
    entries = unknown(entries)
    submissions = [entry.submission for entry in entries]
    results = workflow.submit_all(member, pipeline, submissions, imported=True, batch=batch)
    rows = []
    refused = []
    for entry, result in zip(entries, results, strict=True):
        if isinstance(result, Refused):
            refused.append((entry.number, result))
        elif result.created:
            rows.append(ImportedRow(key=entry.key, item_id=result.item.pk))
    ImportedRow.objects.bulk_create(rows)
    return Stored(len(rows), refused)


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
    rows = [(number, key, submission.model_dump(exclude_defaults=True)) for number, key, submission in entries]
    return zlib.compress(json.dumps(rows).encode(), 1)


def unpack(data: bytes | memoryview) -> list[Entry]:
    return [Entry(number, key, Submission(**fields)) for number, key, fields in json.loads(zlib.decompress(data))]


def _digest(content: bytes) -> bytes:
    return hashlib.sha256(content).digest()[:16]


def _normalized_values(values: dict[str, Any]) -> list[tuple[str, str]]:
    return sorted(
        (_normalized_name(name), _normalized_text(value)) for name, value in values.items() if not is_blank(value)
    )


def _normalized_text(value: Any) -> str:
    text = unicodedata.normalize("NFC", canonical_text(value)).strip().replace("\r\n", "\n").replace("\r", "\n")
    # Spreadsheets, Python and JSON each spell booleans in their own letter case.
    return text.lower() if text in ("TRUE", "FALSE", "True", "False") else text
