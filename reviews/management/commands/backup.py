from pathlib import Path
from typing import Any

from django.core.management import CommandParser

from reviews.features.maintenance.copying import back_up
from reviews.management import base


class Command(base.Command):
    help = "Copy the embedded database and its keys to a new folder."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("folder", type=Path)

    def run(self, **options: Any) -> None:
        back_up(options["folder"])
        self.stdout.write(f"Backed up to {options['folder']}. To restore, use that folder as REDRAFT_HOME.")
