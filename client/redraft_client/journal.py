"""Which item each unfinished tool call is waiting for.

An `external_id` made from the call itself would also survive a restart, but the server answers it with the same
approval for ever, so one approval would run every later call that looks the same.
"""

import hashlib
import os
import sqlite3
import uuid
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass


@dataclass(frozen=True)
class Journal:
    path: str | os.PathLike[str] | None
    """A SQLite file. With None, nothing is remembered and every call is new."""

    def begin(self, call: str) -> str:
        """The `external_id` of an unfinished call with this description, or else a new one."""
        new_id = str(uuid.uuid4())
        if self.path is None:
            return new_id
        digest = hashlib.sha256(call.encode()).hexdigest()
        with _transaction(self.path) as database:
            database.execute("INSERT OR IGNORE INTO calls VALUES (?, ?)", [digest, new_id])
            (external_id,) = database.execute("SELECT external_id FROM calls WHERE digest = ?", [digest]).fetchone()
        return str(external_id)

    def finish(self, external_id: str) -> bool:
        """Forget the call. Of all who began it, only the first to finish gets True, and may act on its approval."""
        if self.path is None:
            return True
        with _transaction(self.path) as database:
            return database.execute("DELETE FROM calls WHERE external_id = ?", [external_id]).rowcount == 1


@contextmanager
def _transaction(path: str | os.PathLike[str]) -> Iterator[sqlite3.Connection]:
    with closing(sqlite3.connect(path)) as database, database:
        database.execute("CREATE TABLE IF NOT EXISTS calls (digest TEXT PRIMARY KEY, external_id TEXT NOT NULL)")
        yield database
