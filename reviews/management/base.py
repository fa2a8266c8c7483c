"""What every `redraft` command does first, and how it reports a mistake."""

from typing import Any

from django.core.exceptions import ImproperlyConfigured
from django.core.management import BaseCommand, CommandError, CommandParser
from django.db import DatabaseError, OperationalError

from reviews.core.errors import NotFound, Refused
from reviews.models import Team

from .database import prepare_database


class Command(BaseCommand):
    """Subclasses implement `run`."""

    requires_system_checks: list[str] = []
    suppressed_base_arguments = {
        "--version", "--verbosity", "--settings", "--pythonpath", "--traceback", "--no-color", "--force-color",
    }  # fmt: skip

    def prepare(self) -> None:
        prepare_database()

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
            self.prepare()
            self.run(**options)
        except (Refused, ImproperlyConfigured) as error:
            raise CommandError(_one_line(error)) from None
        except DatabaseError as error:
            # A damaged SQLite file gives the base class. The other subclasses are bugs, and keep their traceback.
            if not isinstance(error, OperationalError) and type(error) is not DatabaseError:
                raise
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


def _one_line(error: Exception) -> str:
    return " ".join(str(error).split())
