from typing import Any

from ...config import file, yaml_text
from ..base import TeamCommand


class Command(TeamCommand):
    help = "Print the configuration as a config file, without secrets."

    def run_for_team(self, **options: Any) -> None:
        self.stdout.write(yaml_text.dump(file.dump(self.team)))
