"""What every `redraft` command does first, and how it reports a mistake."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.conf import settings
from django.core.exceptions import ImproperlyConfigured
from django.core.files import locks
from django.core.management import BaseCommand, CommandError, CommandParser, call_command
from django.db import OperationalError, connection
from django.db.migrations.executor import MigrationExecutor

from ..errors import NotFound, Refused
from ..models import Team


class Command(BaseCommand):
    """Subclasses implement `run`."""

    requires_system_checks: list[str] = []
    suppressed_base_arguments = {
        "--version", "--verbosity", "--settings", "--pythonpath", "--traceback", "--no-color", "--force-color",
    }  # fmt: skip

    def run(self, **options: Any) -> None:
        raise NotImplementedError

    def create_parser(self, prog_name: str, subcommand: str, **kwargs: Any) -> CommandParser:
        parser = super().create_parser(prog_name, subcommand, **kwargs)
        if parser.called_from_command_line:
            parser.error = lambda message: parser.exit(2, f"{parser.prog}: {message}\n")  # type: ignore[method-assign]
        return parser

    def handle(self, *args: Any, **options: Any) -> None:
        self.stderr.style_func = str
        try:
            prepare_database()
            self.run(**options)
        except (Refused, ImproperlyConfigured) as error:
            raise CommandError(_one_line(error)) from None
        except OperationalError as error:
            raise CommandError(f"The database cannot be used: {_one_line(error)}") from None


class TeamCommand(Command):
    """A command that acts on one team, as `self.team`."""

    team: Team

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--team", metavar="SLUG", help="another team than the default one")

    def run(self, **options: Any) -> None:
        team = Team.objects.filter(slug=options["team"]).first() if options["team"] else Team.default()
        if team is None:
            raise NotFound(f"There is no team “{options['team']}”.")
        self.team = team
        self.run_for_team(**options)

    def run_for_team(self, **options: Any) -> None:
        raise NotImplementedError


def prepare_database() -> None:
    """Migrate SQLite, and a PostgreSQL database that is still empty. Upgrading a shared one is the operator's call."""
    _connect()
    if not _unapplied():
        return
    with _migration_lock():
        if not (plan := _unapplied()):
            return
        if connection.vendor != "sqlite" and not any(str(m) == "reviews.0001_initial" for m, _ in plan):
            raise CommandError("The database is from an older release. Back it up, then run `redraft migrate`.")
        call_command("migrate", verbosity=0, interactive=False, skip_checks=True)


def _connect() -> None:
    if connection.vendor == "sqlite":
        # Switching a new file to WAL does not wait for other processes, so they take turns.
        with _migration_lock():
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


def _one_line(error: Exception) -> str:
    return " ".join(str(error).split())
