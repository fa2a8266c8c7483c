"""One JSON object a line, holding ids and never a secret or a draft."""

import json
import logging
import traceback
from datetime import UTC, datetime


class JsonFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        entry = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "logger": record.name,
            "message": record.getMessage(),
            "item": getattr(record, "item", None),
        }
        if request := getattr(record, "request", None):
            # A path can hold an invitation's or a password reset's token; its route cannot.
            match = getattr(request, "resolver_match", None)
            route = f"/{match.route}" if match else "(no route)"
            entry["message"] = f"{getattr(record, 'status_code', '')} {request.method} {route}".strip()
        if record.exc_info and record.exc_info[0]:
            # An exception's own message often quotes the data that caused it.
            entry["exception"] = record.exc_info[0].__name__
            entry["stack"] = [f"{f.filename}:{f.lineno} in {f.name}" for f in traceback.extract_tb(record.exc_info[2])]
        return json.dumps({key: value for key, value in entry.items() if value is not None})
