"""Inserting many rows quickly.

`bulk_create` compiles SQL for every value, which is half the time of a large import. Here one statement serves all
rows, and a value that a column repeats is prepared once.
"""

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any, TypeVar

from django.db import DEFAULT_DB_ALIAS, connections, models, transaction
from django.db.models.base import ModelState

from .base import Public

M = TypeVar("M", bound=models.Model)

FEW = 20


def new(model: type[M], **values: Any) -> M:
    """As `model(**values)`, in a fraction of the time. A relation is given by its id, such as `item_id`."""
    fixed, computed = _defaults(model)
    row = model.__new__(model)
    row.__dict__ = {**fixed, **{name: make() for name, make in computed if name not in values}, **values}
    row._state = ModelState()
    return row


@cache
def _defaults(model: type[models.Model]) -> tuple[dict[str, Any], list[tuple[str, Callable[[], Any]]]]:
    fields = model._meta.concrete_fields
    computed = [(field.attname, field.default) for field in fields if field.has_default() and callable(field.default)]
    return {field.attname: field.get_default() for field in fields}, computed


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


def _prepared(field: "models.Field[Any, Any]", rows: Sequence[models.Model], connection: Any) -> list[Any]:
    if getattr(field, "auto_now", False):
        return [field.get_db_prep_save(field.pre_save(rows[0], True), connection)] * len(rows)
    values = [row.__dict__[field.attname] for row in rows]
    plain = str if isinstance(field, models.CharField | models.TextField) else int if field.is_relation else None
    if plain and all(value is None or type(value) is plain for value in values):
        return values
    prepared: list[Any] = []
    for index, value in enumerate(values):
        repeated = index and (value is values[index - 1] or value == values[index - 1] == {})
        prepared.append(prepared[-1] if repeated else field.get_db_prep_save(value, connection))
    return prepared
