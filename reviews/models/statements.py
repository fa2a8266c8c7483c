"""The few statements that are written in SQL, because every turn of every item runs them.

Building a queryset takes several times as long as running it. Each figure is a statement's CPU time beside that of its
queryset, from `python -m benchmarks.statements`.
"""

from datetime import datetime
from typing import LiteralString, TypeVar

from django.db import connection
from django.db.models import Model
from django.utils import timezone

from .items import Item
from .steps import Step

Row = TypeVar("Row", bound=Model)


def rows_where(model: type[Row], column: LiteralString, key: int) -> list[Row]:
    """The rows with this key in a column, oldest first. 105 µs, against 355."""
    sql = f"SELECT * FROM {model._meta.db_table} WHERE {column} = %s ORDER BY id"
    return list(model._default_manager.raw(sql, [key]))


def first_due_step(lane: str, *, after: str | None = None, up_to: str | None = None) -> Step | None:
    """The most urgent due step of the first group in this range that has one. 172 µs, against 693."""
    clauses = {'AND "group" > %s': after, 'AND "group" <= %s': up_to}
    bounds = {clause: group for clause, group in clauses.items() if group is not None}
    steps = Step.objects.raw(
        f"""SELECT * FROM reviews_step WHERE lane = %s AND run_at <= %s {" ".join(bounds)}
            ORDER BY "group", priority DESC, rank, id LIMIT 1""",
        [lane, timezone.now(), *bounds.values()],
    )
    return next(iter(steps), None)


def renew_step(step: Step, until: datetime) -> bool:
    """Extend the lease and clear what counted against the step, if its fence still holds. 32 µs, against 241."""
    times = map(connection.ops.adapt_datetimefield_value, (until, timezone.now()))
    with connection.cursor() as cursor:
        cursor.execute(
            """UPDATE reviews_step SET run_at = %s, scheduled_at = %s, failures = 0, takeovers = 0, held_by = ''
               WHERE id = %s AND fence = %s""",
            [*times, step.pk, step.fence],
        )
        return bool(cursor.rowcount)


def lock_item(item_id: int) -> Item | None:
    """The item, with `pipeline_paused` and `pipeline_current_id`. 356 µs, against 1,129."""
    # On SQLite the transaction itself is the lock.
    for_update = "" if connection.vendor == "sqlite" else "FOR NO KEY UPDATE OF item"
    items = Item.objects.raw(
        f"""SELECT item.*, pipeline.paused AS pipeline_paused, pipeline.current_id AS pipeline_current_id
            FROM reviews_item item JOIN reviews_pipeline pipeline ON pipeline.id = item.pipeline_id
            WHERE item.id = %s {for_update}""",
        [item_id],
    )
    return next(iter(items), None)
