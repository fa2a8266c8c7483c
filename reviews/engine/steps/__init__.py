"""Durable work. A step is a database row; a Celery message only says that a lane has one."""
