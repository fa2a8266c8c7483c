"""A copy of the embedded set-up that is whole or is not there at all."""

import os
import shutil
import sqlite3
import tempfile
from contextlib import closing, suppress
from pathlib import Path

from django.conf import settings
from django.db import connection

from reviews.core.errors import Invalid
from reviews.models import Item, Pipeline, Provider, User

from .copying import DATABASE_FILE
from .rotation import count_unreadable


def back_up(folder: Path) -> None:
    """Make `folder` a REDRAFT_HOME. It is consistent even while the server runs."""
    if connection.vendor != "sqlite":
        raise Invalid("This backs up the embedded database. For PostgreSQL use pg_dump; see docs/operations.md.")
    if not _has_data():
        raise Invalid(f"There is nothing to back up in {settings.REDRAFT_HOME}. Set REDRAFT_HOME as the server has it.")
    if os.path.lexists(folder):
        raise Invalid(f"Cannot make the new folder {folder}: it exists.")
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".unfinished-backup-", dir=folder.parent) as unfinished:
            _copy_to(Path(unfinished))
            Path(unfinished).rename(folder)
        _flush(folder.parent)
    except (OSError, sqlite3.Error) as error:
        cause = getattr(error, "strerror", None) or error
        raise Invalid(f"No backup was made in {folder}: {cause}. Check the disk's room and permissions.") from None


def missing_keys() -> list[str]:
    """The variables that a restore needs besides the folder."""
    missing = set(settings.REDRAFT_KEYS_IN_ENVIRONMENT)
    if count_unreadable():
        # The server has the key in its environment, and this process, perhaps started by cron, does not.
        missing.add("REDRAFT_ENCRYPTION_KEYS")
    return sorted(missing)


def _has_data() -> bool:
    """Any command that was run with the wrong folder has left an empty database there."""
    if not Path(connection.settings_dict["NAME"]).exists():
        return False
    tables = connection.introspection.table_names()
    models = (User, Item, Pipeline, Provider)
    return any(model._meta.db_table in tables and model._base_manager.exists() for model in models)


def _copy_to(folder: Path) -> None:
    with closing(sqlite3.connect(folder / DATABASE_FILE)) as copy:
        connection.connection.backup(copy)
        if copy.execute("PRAGMA quick_check").fetchone() != ("ok",):
            raise Invalid("No backup was made: SQLite finds the database damaged. Keep your older backups.")
        # Closing would do this too, but says nothing when the disk is full.
        copy.execute("PRAGMA wal_checkpoint(TRUNCATE)")
    for key in settings.REDRAFT_HOME.glob("*-key"):
        shutil.copy(key, folder)
    for path in (*folder.iterdir(), folder):
        _flush(path)


def _flush(path: Path) -> None:
    with suppress(PermissionError):  # A folder may be writable and not readable.
        descriptor = os.open(path, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
