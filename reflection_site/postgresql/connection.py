"""The class of the pool's connections."""

from typing import Any, Self

import psycopg


class Connection(psycopg.Connection[Any]):
    @classmethod
    def connect(cls, *args: Any, **kwargs: Any) -> Self:
        connection = super().connect(*args, **kwargs)
        # Queries with correlated subqueries, such as labels, take twenty times longer to compile than to run.
        # It is a statement because connection poolers refuse the start-up option `-c jit=off`.
        connection.execute("SET jit = off")
        return connection
