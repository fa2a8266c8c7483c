"""django-environ, set up so that values are taken literally and a mistake names its variable."""

import os
from typing import Any

import environ
from django.core.exceptions import ImproperlyConfigured


class Environment(environ.Env):
    def __init__(self) -> None:
        super().__init__()
        # Docker Compose passes a variable that is not set as an empty one.
        given = {name: value.strip() for name, value in os.environ.items() if value.strip()}
        # Unescaped, a secret that starts with $ would be read as the name of another variable.
        self.ENVIRON = {name: value.replace("$", r"\$") for name, value in given.items()}
        self.escape_proxy = True

    def checked(self, name: str, expected: str, cast: Any, default: Any) -> Any:
        """The variable as `cast` reads it. The error leaves out the value, which may hold a password."""
        try:
            return self(name, cast=cast, default=default)
        except ValueError:
            raise _mistake(name, expected) from None

    def whole_number(self, name: str, default: int, *, least: int = 1) -> int:
        expected = f"a whole number of at least {least}"
        number: int = self.checked(name, expected, int, default)
        if number < least:
            raise _mistake(name, expected)
        return number

    def address(self, name: str, *schemes: str) -> str:
        address: str = self.str(name, "")
        if address and not address.startswith(tuple(f"{scheme}://" for scheme in schemes)):
            raise _mistake(name, f"an address that starts with {schemes[0]}://")
        return address

    def entries(self, name: str) -> tuple[str, ...]:
        return tuple(filter(None, self.list(name, cast=str.strip, default=[])))


def _mistake(name: str, expected: str) -> ImproperlyConfigured:
    return ImproperlyConfigured(f"{name}: expected {expected}.")
