import secrets
from typing import Any

from allauth.mfa.models import Authenticator
from django.core.cache import cache
from django.core.management import CommandParser
from django.db import transaction

from reviews.core.errors import NotFound
from reviews.core.event_types import EventType
from reviews.features.people import users
from reviews.management import base
from reviews.models import User


class Command(base.Command):
    help = "Give a person who is locked out a new password."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("email")
        parser.add_argument("--two-step", action="store_true", help="also turn off their two-step sign-in")

    def run(self, **options: Any) -> None:
        email, password = users.clean_email(options["email"]), secrets.token_urlsafe(12)
        user = User.objects.filter(email=email).first()
        if user is None:
            raise NotFound(f"{email} has no account. Add one with `redraft adduser`.")
        user.set_password(password)
        with transaction.atomic():
            user.save(update_fields=["password"])
            users.note_account_change(EventType.ACCOUNT_PASSWORD_CHANGED, user, by_operator=True)
            if options["two_step"] and Authenticator.objects.filter(user=user).delete()[0]:
                users.note_account_change(EventType.ACCOUNT_TWO_STEP_OFF, user, by_operator=True)
        # Wrong attempts count by host name and by network address too, and this person's are not known here.
        cache.clear()
        self.stdout.write(f"Password: {password}")
