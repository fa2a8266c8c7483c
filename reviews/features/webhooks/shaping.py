"""The request that an endpoint makes of an event. Whatever the event's values hold, they stay values."""

import json
import string
from typing import Any, NamedTuple
from urllib.parse import quote, urlencode, urlsplit

from agents.faults import LastingFault
from agents.templates import as_text, fill, holds, is_template, render
from reviews.core.connection_specs import RequestShape

_SAFE_IN_HEADER = f" {string.punctuation}".replace("%", "")
_CONTENT_TYPES = {"json": "application/json", "form": "application/x-www-form-urlencoded"}


class Request(NamedTuple):
    method: str
    url: str
    headers: dict[str, str]
    body: str

    def __str__(self) -> str:
        return f"{self.method} {self.url}\n{self.body}"


def request_for(url: str, shape: RequestShape, event: str) -> Request:
    """`event` is a delivery's stored body. Raises `LastingFault` when it lacks a value that is asked for."""
    headers = {"content-type": _CONTENT_TYPES[shape.body_format], "user-agent": "Redraft"}
    if shape.body is None and not (is_template(url) or shape.headers):
        return Request(shape.method, url, headers, event)
    payload = json.loads(event)
    values = {"type": payload["type"], **payload["data"]}
    for name, template in shape.headers.items():
        headers[name.lower()] = render(template, values, escape=lambda text: quote(text, _SAFE_IN_HEADER)).strip()
    body = event if shape.body is None else _body(fill(shape.body, values), shape)
    return Request(shape.method, _address(url, values), headers, body)


def is_success(shape: RequestShape, answer: bytes) -> bool | None:
    """Whether a 2xx answer says that it was taken. None when that cannot be told."""
    try:
        return not shape.success or holds(shape.success, {"response": json.loads(answer)})
    except (ValueError, RecursionError, LastingFault):
        return None


def _address(template: str, values: dict[str, Any]) -> str:
    def encoded(text: str) -> str:
        if not text:
            raise LastingFault("A value in the address is empty, so the request would go to the wrong place.")
        return quote(text, safe="")

    url = render(template, values, escape=encoded)
    if is_template(template) and {".", ".."} & set(urlsplit(url).path.split("/")):
        raise LastingFault("A value in the address is only dots, so the request would go to the wrong place.")
    return url


def _body(filled: Any, shape: RequestShape) -> str:
    if shape.body_format == "form":
        return urlencode({name: as_text(value) for name, value in filled.items()})
    return json.dumps(filled, ensure_ascii=False)
