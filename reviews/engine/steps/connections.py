"""Not holding a database connection while waiting for something slow."""

from django.db import connection


def release_connection() -> None:
    """Hand a PostgreSQL connection back to the pool. SQLite has no pool and is slow to reopen."""
    if connection.vendor != "sqlite" and not connection.in_atomic_block:
        connection.close()
