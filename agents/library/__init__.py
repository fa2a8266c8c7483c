"""The loop in one process, with no database and no queue."""
