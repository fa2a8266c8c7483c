from typing import Any

from reviews.features.maintenance.rotation import rotate
from reviews.management import base


class Command(base.Command):
    help = "Encrypt every stored secret under the first of REDRAFT_ENCRYPTION_KEYS."

    def run(self, **options: Any) -> None:
        self.stdout.write(f"Encrypted {rotate()} secrets again. The other keys are no longer needed.")
