"""Django in this process, on a throwaway database: SQLite, unless the address of another is given."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def throwaway_database(url: str = "") -> Iterator[None]:
    import django
    from django.core.management import call_command

    with tempfile.TemporaryDirectory() as home:
        os.environ.update(
            REDRAFT_HOME=home,
            DATABASE_URL=url,
            REDRAFT_OUTBOUND_ALLOW="127.0.0.1",
            REDIS_URL="",
            DJANGO_SETTINGS_MODULE="reflection_site.settings",
        )
        django.setup()
        call_command("migrate", verbosity=0)
        yield
