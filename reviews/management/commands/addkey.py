from typing import Any

from django.core.management import CommandParser

from ... import people
from ...errors import NotFound
from ...models import Membership
from ..base import TeamCommand


class Command(TeamCommand):
    help = "Print a new API key that has a person's role."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("email")
        parser.add_argument("--name", default="", help="what the key is for")
        super().add_arguments(parser)

    def run_for_team(self, **options: Any) -> None:
        email = people.clean_email(options["email"])
        member = Membership.objects.active().filter(team=self.team, user__email=email).first()
        if member is None:
            raise NotFound(f"{email} is not in this team. Add them with `redraft adduser`.")
        self.stdout.write(people.add_key(member, name=options["name"]))
