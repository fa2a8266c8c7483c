from typing import Any

from django.conf import settings

from reviews.core import yaml_text
from reviews.engine.config import file
from reviews.management import database
from reviews.management.base import TeamCommand
from reviews.management.streams import piped


class Command(TeamCommand):
    help = "Print the configuration as a config file, without secrets."

    def prepare(self) -> None:
        if database.is_missing():
            self.stderr.write(f"There was no database in {settings.REDRAFT_HOME}. This is a new one's dump.")
        super().prepare()

    def run_for_team(self, **options: Any) -> None:
        with piped(self.stdout):
            self.stdout.write(yaml_text.dump(file.dump(self.team)))
