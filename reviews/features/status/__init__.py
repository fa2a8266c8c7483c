"""Whether work is getting done: the Status page, health checks and metrics."""
