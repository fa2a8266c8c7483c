from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management import CommandParser

from reviews.features.maintenance.backup import back_up, missing_keys
from reviews.management import base


class Command(base.Command):
    help = "Copy the embedded database and its keys to a new folder."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("folder", type=Path)

    def prepare(self) -> None:
        """The database is neither made nor upgraded: a backup is the way back from an upgrade."""

    def run(self, **options: Any) -> None:
        folder = options["folder"]
        back_up(folder)
        self.stdout.write(f"Backed up {settings.REDRAFT_HOME} to {folder}. To restore, use the copy as REDRAFT_HOME.")
        if missing := missing_keys():
            self.stderr.write(f"The backup lacks {' and '.join(missing)}. Keep a copy: a restore needs the same.")
