"""Log entries that hold ids, and never a secret or a draft.

A request's path can hold a link's token, and an exception's message often quotes the data that caused it. So a request
is logged as its route, and an exception as its type and stack.
"""

import json
import logging
import traceback
from datetime import UTC, datetime

OWN_LOGGERS = ("agents.", "reflection_site.", "reviews.")


class TextFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        heading = f"{self.formatTime(record)} {record.levelname} {record.name}: {_message(record)}"
        if item := getattr(record, "item", None):
            heading += f" (item {item})"
        lines = [heading]
        for number, error in enumerate(_errors(record)):
            lines.append(f"  {'after ' if number else ''}{type(error).__name__}")
            lines.extend(f"    {frame}" for frame in _stack(error))
        return "\n".join(lines)


class JsonFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        entry: dict[str, object] = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "logger": record.name,
            "message": _message(record),
            "item": getattr(record, "item", None),
        }
        if errors := _errors(record):
            entry["exception"] = type(errors[0]).__name__
            entry["stack"] = _stack(errors[0])
        return json.dumps({key: value for key, value in entry.items() if value is not None})


def _message(record: logging.LogRecord) -> str:
    if record.name == "django.security.DisallowedHost":
        return "A request named another host than REDRAFT_URL and REDRAFT_ALLOWED_HOSTS do."
    if request := getattr(record, "request", None):
        match = getattr(request, "resolver_match", None)
        route = f"/{match.route}" if match else "(no route)"
        return f"{getattr(record, 'status_code', '')} {request.method} {route}".strip()
    if record.exc_info and not record.name.startswith(OWN_LOGGERS):
        # Celery repeats the exception's message in its own, and waitress the path.
        return f"An error in {record.funcName}"
    return record.getMessage()


def _errors(record: logging.LogRecord) -> list[BaseException]:
    """The exception, then those that led to it."""
    errors: list[BaseException] = []
    error = record.exc_info[1] if record.exc_info else None
    while error is not None and error not in errors:
        errors.append(error)
        error = error.__cause__ or error.__context__
    return errors


def _stack(error: BaseException) -> list[str]:
    return [f"{frame.filename}:{frame.lineno} in {frame.name}" for frame in traceback.extract_tb(error.__traceback__)]
