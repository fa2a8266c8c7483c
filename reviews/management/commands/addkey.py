from typing import Any

from django.core.management import CommandParser

from reviews.core.errors import NotFound
from reviews.features.people import keys, users
from reviews.management.base import TeamCommand
from reviews.models import Membership


class Command(TeamCommand):
    help = "Print a new API key that has a person's role."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("email")
        parser.add_argument("--name", default="", help="what the key is for")
        super().add_arguments(parser)

    def run_for_team(self, **options: Any) -> None:
        email = users.clean_email(options["email"])
        member = Membership.objects.active().filter(team=self.team, user__email=email).first()
        if member is None:
            raise NotFound(f"{email} is not in this team. Add them with `redraft adduser`.")
        self.stdout.write(keys.add_key(member, name=options["name"]))
