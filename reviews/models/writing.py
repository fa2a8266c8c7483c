"""Inserting and updating rows with statements that are built once.

`save` and `bulk_create` compile SQL for every value, which is half the time of a large import and most of a small
write. No signal is sent here, and a related object must be saved before it is assigned.
"""

from collections.abc import Callable, Sequence
from functools import cache, partial
from operator import itemgetter
from typing import Any, TypeAlias, TypeVar

from django.db import DEFAULT_DB_ALIAS, DatabaseError, connections, models, transaction
from django.db.models.base import ModelState

from .base import Public

M = TypeVar("M", bound=models.Model)
Field: TypeAlias = "models.Field[Any, Any]"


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


def insert(row: M) -> M:
    """Insert a new row, which gets its id."""
    connection = connections[DEFAULT_DB_ALIAS]
    statement, fields = _insertion(type(row))
    values = [_prepared(field, row, connection) for field in fields]
    with transaction.mark_for_rollback_on_error(), connection.cursor() as cursor:
        if not row._meta.auto_field:
            cursor.execute(statement, values)
        elif connection.vendor == "sqlite":
            row.pk = cursor.execute(statement, values).lastrowid
        else:
            (row.pk,) = cursor.execute(f"{statement} RETURNING id", values).fetchone()
    row._state.adding, row._state.db = False, DEFAULT_DB_ALIAS
    return row


def insert_unless_there(row: models.Model) -> None:
    """Insert a row unless a unique constraint finds its twin. It gets no id."""
    connection = connections[DEFAULT_DB_ALIAS]
    statement, fields = _insertion(type(row))
    with transaction.mark_for_rollback_on_error(), connection.cursor() as cursor:
        cursor.execute(f"{statement} ON CONFLICT DO NOTHING", [_prepared(field, row, connection) for field in fields])


def change(row: models.Model, **changes: Any) -> None:
    """Set some fields of a stored row and store just those, with any that are `auto_now`."""
    for name, value in changes.items():
        setattr(row, name, value)
    connection = connections[DEFAULT_DB_ALIAS]
    statement, fields = _update(type(row), *changes)
    values = [_prepared(field, row, connection) for field in fields]
    with transaction.mark_for_rollback_on_error(), connection.cursor() as cursor:
        cursor.execute(statement, [*values, row.pk])
        if not cursor.rowcount:
            raise DatabaseError(f"This {row._meta.verbose_name} is no longer stored.")


def insert_all(rows: Sequence[models.Model], *, with_ids: bool = False) -> None:
    """Insert new rows of one model. They get their ids only `with_ids`, which is for `Public` models."""
    if not rows:
        return
    if len(rows) == 1:
        insert(rows[0])
        return
    manager, connection = type(rows[0])._base_manager, connections[DEFAULT_DB_ALIAS]
    statement, fields = _insertion(type(rows[0]))
    raw = zip(*map(itemgetter(*(field.attname for field in fields)), map(vars, rows)), strict=True)
    values = list(zip(*map(partial(_column, rows, connection), fields, raw), strict=True))
    with transaction.atomic(savepoint=False), connection.cursor() as cursor:
        cursor.executemany(statement, values)
    if with_ids:
        public = {row.public_id: row for row in rows if isinstance(row, Public)}
        for public_id, pk in manager.filter(public_id__in=public).values_list("public_id", "pk"):
            row = public[public_id]
            row.pk, row._state.adding, row._state.db = pk, False, DEFAULT_DB_ALIAS


@cache
def _insertion(model: type[models.Model]) -> tuple[str, list[Field]]:
    fields = [field for field in model._meta.concrete_fields if field is not model._meta.auto_field]
    columns, places = ", ".join(f'"{field.column}"' for field in fields), ", ".join(["%s"] * len(fields))
    return f'INSERT INTO "{model._meta.db_table}" ({columns}) VALUES ({places})', fields


@cache
def _update(model: type[models.Model], *names: str) -> tuple[str, list[Field]]:
    known = {field.name: field for field in model._meta.concrete_fields}
    automatic = [name for name, field in known.items() if getattr(field, "auto_now", False)]
    fields = [known[name] for name in dict.fromkeys([*names, *automatic])]
    columns = ", ".join(f'"{field.column}" = %s' for field in fields)
    return f'UPDATE "{model._meta.db_table}" SET {columns} WHERE "{model._meta.pk.column}" = %s', fields


@cache
def _plain_types(field: Field) -> tuple[type, ...]:
    """The types of value that this column takes as they are."""
    kinds = {
        str: (models.CharField, models.TextField),
        int: (models.IntegerField, models.ForeignKey),
        bool: models.BooleanField,
    }
    return type(None), *(kind for kind, fields in kinds.items() if isinstance(field, fields))  # type: ignore[arg-type]


def _prepared(field: Field, row: models.Model, connection: Any) -> Any:
    value = field.pre_save(row, False) if getattr(field, "auto_now", False) else row.__dict__[field.attname]
    if type(value) in _plain_types(field):
        return value
    if type(field) is models.JSONField and isinstance(value, dict | list):
        return connection.ops.adapt_json_value(value, field.encoder)
    return field.get_db_prep_save(value, connection)


def _column(rows: Sequence[models.Model], connection: Any, field: Field, values: Sequence[Any]) -> Sequence[Any]:
    """A value that the column repeats is prepared once."""
    if getattr(field, "auto_now", False):
        return [_prepared(field, rows[0], connection)] * len(rows)
    if set(map(type, values)).issubset(_plain_types(field)):
        return values
    prepared: list[Any] = []
    for index, value in enumerate(values):
        repeated = index and (value is values[index - 1] or value == values[index - 1] == {})
        prepared.append(prepared[-1] if repeated else _prepared(field, rows[index], connection))
    return prepared
