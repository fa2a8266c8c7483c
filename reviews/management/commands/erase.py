from typing import Any

from django.core.management import CommandParser

from reviews.core import limits
from reviews.core.errors import NotFound
from reviews.features.maintenance.erasure import erase
from reviews.management.base import TeamCommand


class Command(TeamCommand):
    help = "Remove an item and all its texts, for good."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("id", help="the item's id, as in its address and in the API")
        super().add_arguments(parser)

    def run_for_team(self, **options: Any) -> None:
        limits.check(options["id"], field="id")
        item = self.team.items.filter(public_id=options["id"]).first()
        if item is None:
            raise NotFound(f"There is no item {options['id']!r} in “{self.team}”. Name another team with --team.")
        related = erase(item)
        self.stdout.write(f"Erased {item.public_id}.")
        if related:
            self.stdout.write(f"A router made other items from the same events. They are kept: {' '.join(related)}")
