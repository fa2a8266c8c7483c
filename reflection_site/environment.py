"""django-environ, set up so that values are taken literally and a mistake names its variable."""

import os
import re
import ssl
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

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

    def whole_number(self, name: str, default: int, *, least: int = 1, most: int | None = None) -> int:
        expected = f"a whole number from {least} to {most}" if most else f"a whole number of at least {least}"
        number: int = self.checked(name, expected, int, default)
        if number < least or (most and number > most):
            raise _mistake(name, expected)
        return number

    def address(self, name: str, *schemes: str) -> str:
        address: str = self.str(name, "")
        if address and not address.startswith(tuple(f"{scheme}://" for scheme in schemes)):
            raise _mistake(name, f"an address that starts with {schemes[0]}://")
        if _has_unescaped_password(address):
            raise _mistake(name, "a password with / ? # [ ] written as %2F %3F %23 %5B %5D")
        return address

    def origin(self, name: str, *schemes: str) -> str:
        """The address of a whole server."""
        address = self.address(name, *schemes).rstrip("/")
        if not address:
            return ""
        expected = f"{schemes[0]}://host or {schemes[0]}://host:port, with no path"
        parts = urlsplit(address)
        port = self.checked(name, expected, lambda _: parts.port, None)
        if port == 0 or not parts.hostname or parts.path or parts.query or parts.fragment:
            raise _mistake(name, expected)
        return address

    def certificates(self, name: str) -> str:
        """The full path of a PEM file, tried now so that a mistake does not wait for the first call."""
        if not self.str(name, ""):
            return ""
        path = Path(self.str(name)).expanduser().absolute()
        try:
            ssl.create_default_context(cafile=path)
        except OSError:
            raise _mistake(name, "the path of a readable file of PEM certificates") from None
        return str(path)

    def entries(self, name: str) -> tuple[str, ...]:
        return tuple(filter(None, self.list(name, cast=str.strip, default=[])))


def _has_unescaped_password(address: str) -> bool:
    """Parsers would take the pieces of such a password for the host, port and path, and quote them in errors."""
    try:
        parts = urlsplit(address)
    except ValueError:
        return True
    # A user's name may hold an @ where it is an option's value, as in /redraft?user=me@server.
    query = re.sub(r"=[^&]*", "", parts.query) if parts.path else parts.query
    has_password = ":" in address.partition("://")[2].rpartition("@")[0]
    return has_password and "@" in parts.path + query + parts.fragment


def _mistake(name: str, expected: str) -> ImproperlyConfigured:
    return ImproperlyConfigured(f"{name}: expected {expected}.")
