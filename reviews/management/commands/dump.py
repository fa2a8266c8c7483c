from typing import Any

from reviews.core import yaml_text
from reviews.engine.config import file
from reviews.management.base import TeamCommand


class Command(TeamCommand):
    help = "Print the configuration as a config file, without secrets."

    def run_for_team(self, **options: Any) -> None:
        self.stdout.write(yaml_text.dump(file.dump(self.team)))
