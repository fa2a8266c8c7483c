"""Inserting many rows quickly.

`bulk_create` compiles SQL for every value, which is half the time of a large import. Here one statement serves all
rows, and a value that a column repeats is prepared once.
"""

from collections.abc import Iterator, Sequence
from typing import Any

from django.db import DEFAULT_DB_ALIAS, connections, models, transaction

from .base import Public

FEW = 20


def insert_all(rows: Sequence[models.Model], *, with_ids: bool = False) -> None:
    """Insert new rows of one model. They get their ids only `with_ids`, which is for `Public` models."""
    if not rows:
        return
    meta, manager, connection = rows[0]._meta, type(rows[0])._base_manager, connections[DEFAULT_DB_ALIAS]
    if len(rows) <= FEW:
        manager.bulk_create(rows)
        return
    fields = [field for field in meta.concrete_fields if field is not meta.auto_field]
    table, *columns = map(connection.ops.quote_name, [meta.db_table, *(str(field.column) for field in fields)])
    statement = f"INSERT INTO {table} ({', '.join(columns)}) VALUES ({', '.join(['%s'] * len(columns))})"
    values = list(zip(*(_prepared(field, rows, connection) for field in fields), strict=True))
    with transaction.atomic(savepoint=False), connection.cursor() as cursor:
        cursor.executemany(statement, values)
    if with_ids:
        public = {row.public_id: row for row in rows if isinstance(row, Public)}
        for public_id, pk in manager.filter(public_id__in=public).values_list("public_id", "pk"):
            row = public[public_id]
            row.pk, row._state.adding, row._state.db = pk, False, DEFAULT_DB_ALIAS


def _prepared(field: "models.Field[Any, Any]", rows: Sequence[models.Model], connection: Any) -> Iterator[Any]:
    name, stamped = field.attname, getattr(field, "auto_now", False) or getattr(field, "auto_now_add", False)
    last: Any = object()
    prepared = None
    for row in rows:
        value = field.pre_save(row, True) if stamped else getattr(row, name)
        if value is not last and not value == last == {}:
            last, prepared = value, field.get_db_prep_save(value, connection)
        yield prepared
