"""Copying the embedded database into PostgreSQL."""

from django.apps import apps
from django.conf import settings
from django.core.management import call_command
from django.core.management.color import no_style
from django.db import connection, connections, transaction

from reviews.core.errors import Conflict, Invalid
from reviews.models import Item, Pipeline, User

DATABASE_FILE = "redraft.sqlite3"
SOURCE = "embedded"


def move_to_postgresql() -> int:
    """Copy every row of REDRAFT_HOME's SQLite file into the unused PostgreSQL database. Returns how many."""
    file = settings.REDRAFT_HOME / DATABASE_FILE
    if connection.vendor != "postgresql":
        raise Invalid("Set DATABASE_URL to the PostgreSQL database to move into.")
    if not file.exists():
        raise Invalid(f"There is no {file}. Set REDRAFT_HOME to the embedded set-up's folder.")
    if any(model._base_manager.exists() for model in (User, Item, Pipeline)):
        raise Conflict("The PostgreSQL database is in use already. Move into an empty one.")
    source = {"ENGINE": "django.db.backends.sqlite3", "NAME": file}
    connections.settings[SOURCE] = connections.configure_settings({"default": source})["default"]
    call_command("migrate", database=SOURCE, verbosity=0, interactive=False, skip_checks=True)

    models = apps.get_models(include_auto_created=True)
    count = 0
    with transaction.atomic(SOURCE), transaction.atomic(), connection.cursor() as cursor:
        for statement in connection.ops.sql_flush(no_style(), [model._meta.db_table for model in models]):
            cursor.execute(statement)
        for model in models:
            # COPY keeps every value as it is, where saving would stamp `updated_at` anew.
            fields = model._meta.concrete_fields
            table, *columns = map(connection.ops.quote_name, [model._meta.db_table, *(str(f.column) for f in fields)])
            with cursor.copy(f"COPY {table} ({', '.join(columns)}) FROM STDIN") as copy:
                for row in model._base_manager.using(SOURCE).order_by().iterator():
                    copy.write_row(
                        [field.get_db_prep_save(getattr(row, field.attname), connection) for field in fields]
                    )
                    count += 1
        for statement in connection.ops.sequence_reset_sql(no_style(), models):
            cursor.execute(statement)
    return count
