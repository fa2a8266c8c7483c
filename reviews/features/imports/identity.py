"""How a row is recognised when a file brings it again.

A row has two keys, each a hash that does not depend on the file's format. One is of the submission, and so survives a
renamed column or a new priority. The other is of the cells, and so survives other choices for the columns. Stored keys
are compared with new ones, so what goes into them must never change.
"""

import hashlib
import json
import unicodedata
from collections import Counter
from functools import lru_cache
from typing import Any, NamedTuple

from reviews.core.tables.spellings import spellings
from reviews.core.tables.table import Cell, Row, loosely
from reviews.core.values import canonical_text, is_blank
from reviews.engine.workflow import Submission
from reviews.models import Item, Pipeline, State
from reviews.models.imports import ImportedRow

# Every row of a file has the same column names.
_normalized_name = lru_cache(maxsize=1024)(loosely)


class Entry(NamedTuple):
    number: int
    key: str
    """Of the submission."""
    submission: Submission
    cells_key: str = ""
    cells: list[Cell] = []
    is_repeat: bool = False
    """An earlier row of the file has the same external id and content."""
    other_keys: tuple[str, ...] = ()
    """Those that it would have had in another format. They are looked for, and not stored."""


class Keys:
    """For one file. Identical rows are numbered, so a file with two of them makes two items, once."""

    def __init__(self, pipeline: Pipeline) -> None:
        self.pipeline = pipeline.pk
        self.seen: Counter[bytes] = Counter()

    def entry(self, row: Row, submission: Submission, plain: Submission | None) -> Entry:
        """`plain` is the submission that the cells give as they are stored, where that is another."""
        cells = [(name, spellings(text)) for name, text in _normalized_values(row.values)]
        own, *others = dict.fromkeys(tuple((name, forms[way]) for name, forms in cells) for way in range(3))
        digest = self._digest("cells", own)
        count = self._count(digest)
        other_keys = [_numbered(self._digest("cells", other), count) for other in others]
        key = self._of_submission(submission)
        if plain and plain != submission:
            other_keys.append(self._of_submission(plain))
        return Entry(row.number, key, submission, _numbered(digest, count), other_keys=tuple(other_keys))

    def _of_submission(self, submission: Submission) -> str:
        content = [
            _normalized_values(submission.inputs),
            _normalized_values(submission.metadata),
            _normalized_text(submission.draft or ""),
            *([_normalized_values(submission.fields)] if submission.fields else []),
        ]
        digest = self._digest(submission.external_id, content)
        return digest.hex() if submission.external_id else _numbered(digest, self._count(digest))

    def _digest(self, *parts: Any) -> bytes:
        return _hash(json.dumps([self.pipeline, *parts]).encode())

    def _count(self, digest: bytes) -> int:
        self.seen[digest] += 1
        return self.seen[digest]


def known(entries: list[Entry]) -> dict[int, int]:
    """For the entries that an import has stored, the item's id by the row's number.

    The cells of a cancelled item do not count, so that a file which went into the wrong inputs can be imported rightly.
    """
    wanted = [key for entry in entries for key in (entry.key, entry.cells_key, *entry.other_keys) if key]
    stored = list(ImportedRow.objects.filter(key__in=wanted).values_list("key", "item", "item__state"))
    items = {key.hex: item for key, item, _ in stored}
    standing = {key.hex for key, _, state in stored if state != State.CANCELLED}
    found = {}
    for entry in entries:
        keys = [entry.key, *(key for key in (entry.cells_key, *entry.other_keys) if key in standing)]
        if item := next(filter(None, map(items.get, keys)), None):
            found[entry.number] = item
    return found


def remember(stored: list[tuple[Entry, Item]]) -> None:
    rows = [ImportedRow(key=key, item=item) for entry, item in stored for key in (entry.key, entry.cells_key) if key]
    ImportedRow.objects.bulk_create(rows, update_conflicts=True, unique_fields=["key"], update_fields=["item"])


def differences(item: Item, submission: Submission) -> list[str]:
    """The inputs, metadata and draft in which a row departs from the item that has its external id."""
    names = []
    for before, now in ((item.inputs, submission.inputs), (item.metadata, submission.metadata)):
        old, new = dict(_normalized_values(before)), dict(_normalized_values(now))
        for name in before | now:
            key = _normalized_name(name)
            if spellings(old.get(key, "")).own not in spellings(new.get(key, "")):
                names.append(name)
    first = item.revisions.filter(number=1, origin="submitted").first()
    if first and submission.fields:
        is_same = _normalized_values(first.fields or {}) == _normalized_values(submission.fields)
    else:
        is_same = _normalized_text(first.text if first else "") == _normalized_text(submission.draft or "")
    return names if names or is_same else ["draft"]


def _numbered(digest: bytes, count: int) -> str:
    return _hash(b"%b%d" % (digest, count)).hex()


def _hash(content: bytes) -> bytes:
    return hashlib.sha256(content).digest()[:16]


def _normalized_values(values: dict[str, Any]) -> list[tuple[str, str]]:
    return sorted(
        (_normalized_name(name), _normalized_text(value)) for name, value in values.items() if not is_blank(value)
    )


def _normalized_text(value: Any) -> str:
    text = unicodedata.normalize("NFC", canonical_text(value)).strip().replace("\r\n", "\n").replace("\r", "\n")
    # Spreadsheets, Python and JSON each spell booleans in their own letter case.
    return text.lower() if text in ("TRUE", "FALSE", "True", "False") else text
