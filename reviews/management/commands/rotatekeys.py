from typing import Any

from django.conf import settings

from reviews.core.errors import NotFound
from reviews.features.maintenance.rotation import rotate
from reviews.management import base, database


class Command(base.Command):
    help = "Encrypt every stored secret under the first of REDRAFT_ENCRYPTION_KEYS."

    def prepare(self) -> None:
        # Success on a new database would have the operator drop keys that the real one still needs.
        if database.is_missing():
            raise NotFound(f"There is no database in {settings.REDRAFT_HOME}. Set REDRAFT_HOME as the server has it.")
        super().prepare()

    def run(self, **options: Any) -> None:
        self.stdout.write(f"Encrypted {rotate()} secrets again. The other keys are no longer needed.")
