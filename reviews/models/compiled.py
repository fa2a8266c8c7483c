"""Queries that are compiled once, for the paths that every item takes.

Building a queryset and compiling it to SQL takes several times as long as running it. Each decorator here calls its
function once, with placeholders for the positional arguments, and from then on runs that SQL with the real values.

    @compiled.first
    def newest(item: int, *, by_model: bool) -> QuerySet[Revision]: ...

A positional argument is a number, text or time that the function only passes on to the ORM. Whatever shapes the query,
such as a list or a None, is a keyword argument: each combination of those is compiled by itself.
"""

from collections.abc import Callable, Iterable, Sequence
from datetime import datetime
from decimal import Decimal
from functools import lru_cache, wraps
from typing import Any, ParamSpec, TypeVar

from django.db import DEFAULT_DB_ALIAS, connections, transaction
from django.db.models import DateTimeField, DecimalField, Expression, IntegerField, QuerySet, TextField, sql
from django.db.models.base import ModelState

P = ParamSpec("P")
R = TypeVar("R")

_FIELDS: dict[type, Any] = {int: IntegerField(), Decimal: DecimalField(), str: TextField(), datetime: DateTimeField()}


def rows(build: Callable[P, "QuerySet[Any, R]"]) -> Callable[P, list[R]]:
    """Model instances, with what `select_related` names, or the tuples of `values_list`."""
    return _once(build, _select)


def first(build: Callable[P, "QuerySet[Any, R]"]) -> Callable[P, R | None]:
    def prepare(queryset: QuerySet[Any]) -> Callable[[Sequence[Any]], Any]:
        select = _select(queryset[:1])
        return lambda arguments: next(iter(select(arguments)), None)

    return _once(build, prepare)


def update(build: Callable[P, tuple[QuerySet[Any], dict[str, Any]]]) -> Callable[P, int]:
    """The function gives the rows and their new values. The result is the number of rows."""

    def prepare(built: tuple[QuerySet[Any], dict[str, Any]]) -> Callable[[Sequence[Any]], int]:
        query: Any = built[0].query.chain(sql.UpdateQuery)
        query.add_update_values(built[1])
        return _change(query)

    return _once(build, prepare)


def delete(build: Callable[P, QuerySet[Any]]) -> Callable[P, int]:
    """For a model that nothing refers to, since there is no cascade."""
    return _once(build, lambda queryset: _change(queryset.query.chain(sql.DeleteQuery)))


class _Slot(Expression):
    """Stands in the compiled parameters for one positional argument."""

    def __init__(self, index: int, kind: type) -> None:
        super().__init__(_FIELDS[kind])
        self.index = index

    def as_sql(self, compiler: Any, connection: Any) -> tuple[str, Any]:
        return "%s", [self]


def _once(build: Callable[..., Any], prepare: Callable[[Any], Callable[[Sequence[Any]], R]]) -> Callable[..., R]:
    @lru_cache(maxsize=512)
    def statement(*kinds: type, **shape: Any) -> Callable[[Sequence[Any]], R]:
        if not set(kinds) <= _FIELDS.keys():
            raise TypeError(f"{build.__name__}: only plain numbers, text and times can be positional, not {kinds}.")
        return prepare(build(*(_Slot(index, kind) for index, kind in enumerate(kinds)), **shape))

    @wraps(build)
    def run(*arguments: Any, **shape: Any) -> R:
        return statement(*map(type, arguments), **shape)(arguments)

    return run


def _filled(parameters: Iterable[Any], arguments: Sequence[Any], connection: Any) -> list[Any]:
    adapt = connection.ops.adapt_datetimefield_value
    values = [adapt(each) if isinstance(each, datetime) else each for each in arguments]
    return [values[each.index] if type(each) is _Slot else each for each in parameters]


def _select(queryset: QuerySet[Any]) -> Callable[[Sequence[Any]], list[Any]]:
    compiler: Any = queryset.query.get_compiler(DEFAULT_DB_ALIAS)
    statement, parameters = compiler.as_sql()
    converters = compiler.get_converters([column for column, *_ in compiler.select])
    make = tuple if queryset._fields else _instances(compiler.select, compiler.klass_info)  # type: ignore[attr-defined]

    def run(arguments: Sequence[Any]) -> list[Any]:
        connection = connections[DEFAULT_DB_ALIAS]
        if compiler.query.select_for_update and not connection.in_atomic_block:
            raise transaction.TransactionManagementError("A lock needs a transaction.")
        with connection.cursor() as cursor:
            cursor.execute(statement, _filled(parameters, arguments, connection))
            found = cursor.fetchall()
        return [make(row) for row in compiler.apply_converters(found, converters)]

    return run


def _instances(select: list[Any], info: dict[str, Any]) -> Callable[[Sequence[Any]], Any]:
    """Makes a row's model instance and those joined to it, without the constructor, which costs most of a read."""
    model, columns = info["model"], info["select_fields"]
    names, own = [select[column][0].target.attname for column in columns], slice(columns[0], columns[-1] + 1)
    pk = columns[names.index(model._meta.pk.attname)]
    joined = [(each["local_setter"], _instances(select, each)) for each in info.get("related_klass_infos", ())]

    def make(row: Sequence[Any]) -> Any:
        if row[pk] is None:
            return None
        instance = model.__new__(model)
        instance.__dict__ = dict(zip(names, row[own], strict=True), _state=ModelState())
        instance._state.adding, instance._state.db = False, DEFAULT_DB_ALIAS
        for attach, make_joined in joined:
            attach(instance, make_joined(row))
        return instance

    return make


def _change(query: sql.Query) -> Callable[[Sequence[Any]], int]:
    statement, parameters = query.get_compiler(DEFAULT_DB_ALIAS).as_sql()

    def run(arguments: Sequence[Any]) -> int:
        connection = connections[DEFAULT_DB_ALIAS]
        with transaction.mark_for_rollback_on_error(), connection.cursor() as cursor:
            cursor.execute(statement, _filled(parameters, arguments, connection))
            return int(cursor.rowcount)

    return run
