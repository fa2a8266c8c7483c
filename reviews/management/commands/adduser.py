import secrets
from typing import Any

from django.core.management import CommandParser

from reviews.features.people import memberships, users
from reviews.management.base import TeamCommand
from reviews.models import Role, User


class Command(TeamCommand):
    help = "Add a person to the team."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("email")
        parser.add_argument("--role", required=True, choices=Role.values)
        parser.add_argument("--password", help="left out, one is generated and printed")
        parser.add_argument("--name", default="", help="shown in place of the address")
        super().add_arguments(parser)

    def run_for_team(self, **options: Any) -> None:
        email, given = users.clean_email(options["email"]), options["password"]
        had_account = User.objects.filter(email=email).exists()
        password = given or secrets.token_urlsafe(12)
        memberships.add_member(self.team, email, Role(options["role"]), password=password, name=options["name"])
        self.stdout.write(f"Added {email} as {options['role']}.")
        if had_account:
            self.stdout.write("They already have an account, and keep its password.")
        elif not given:
            self.stdout.write(f"Password: {password}")
