"""Bringing the database up to date before a command runs."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from django.apps import apps
from django.conf import settings
from django.core.files import locks
from django.core.management import CommandError, call_command
from django.db import connection
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.recorder import MigrationRecorder


def prepare_database() -> None:
    """Migrate SQLite, and a PostgreSQL database that is still empty. Upgrading a shared one is the operator's call."""
    _connect()
    if not _unapplied():
        return
    with _migration_lock():
        plan = _unapplied()
        if not plan:
            return
        if not connection.introspection.django_table_names(only_existing=True):
            _create(plan)
        elif connection.vendor == "sqlite":
            call_command("migrate", verbosity=0, interactive=False, skip_checks=True)
        else:
            raise CommandError("The database is from an older release. Back it up, then run `redraft migrate`.")


def is_missing() -> bool:
    """Whether opening the database would make a new one, as happens with a wrong or unset REDRAFT_HOME."""
    return connection.vendor == "sqlite" and not Path(connection.settings_dict["NAME"]).exists()


def _create(plan: list[Any]) -> None:
    """Make an empty database current in one step. Replaying the migrations gives the same tables, slowly."""
    recorder = MigrationRecorder(connection)
    recorder.ensure_schema()
    with connection.schema_editor() as editor:
        for model in apps.get_models():
            editor.create_model(model)
        call_command("createcachetable", verbosity=0)
        for migration, _ in plan:
            for app, name in [*migration.replaces, (migration.app_label, migration.name)]:
                recorder.record_applied(app, name)


def _connect() -> None:
    if connection.vendor == "sqlite":
        # Switching a new file to WAL does not wait for other processes, so they take turns.
        with _migration_lock():
            file = Path(connection.settings_dict["NAME"])
            if file.exists() and file.stat().st_size == 0:
                raise CommandError(f"{file} has no bytes. Restore a whole backup, or remove the file to start anew.")
            connection.ensure_connection()
    else:
        # The pool hides why it cannot connect, and waits before it says so.
        with connection.wrap_database_errors:
            parameters = {"connect_timeout": 10, **connection.get_connection_params()}
            connection.Database.connect(**parameters).close()  # type: ignore[attr-defined]


def _unapplied() -> list[Any]:
    executor = MigrationExecutor(connection)
    return executor.migration_plan(executor.loader.graph.leaf_nodes())


@contextmanager
def _migration_lock() -> Iterator[None]:
    if connection.vendor == "sqlite":
        with (settings.REDRAFT_HOME / "migrate.lock").open("w") as file:
            locks.lock(file, locks.LOCK_EX)
            yield
        return
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_advisory_lock(hashtext('redraft.migrate'))")
        try:
            yield
        finally:
            cursor.execute("SELECT pg_advisory_unlock_all()")
