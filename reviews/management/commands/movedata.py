from typing import Any

from reviews.features.maintenance.copying import move_to_postgresql
from reviews.management import base


class Command(base.Command):
    help = "Copy the embedded database into the empty PostgreSQL one at DATABASE_URL."

    def run(self, **options: Any) -> None:
        self.stdout.write(f"Copied {move_to_postgresql():,} rows. Keep the same secret key and encryption keys.")
