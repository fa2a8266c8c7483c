"""The OpenAPI document, and a page made from it on the server, which therefore needs no script."""

import json
import re
from http import HTTPStatus
from typing import Any, NamedTuple

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import redirect, render
from django.utils.html import escape
from django.utils.safestring import mark_safe
from django.views.decorators.http import require_safe

from .app import api
from .examples import ANSWERS, BODIES

Schema = dict[str, Any]

JSON = "application/json"
BOUNDS = {
    "minimum": "at least {:,}",
    "maximum": "at most {:,}",
    "maxLength": "up to {:,} characters",
    "maxItems": "up to {:,} entries",
}


class Row(NamedTuple):
    name: str
    type: str
    target: str
    """The object that the type links to, if any."""
    required: bool
    description: str


def _document() -> Schema:
    schema = api.get_openapi_schema()
    for name, body in BODIES.items():
        schema["components"]["schemas"][name]["examples"] = [body]
    for operations in schema["paths"].values():
        for operation in operations.values():
            if sent := BODIES.get(_name(_content(operation.get("requestBody", {})))):
                operation["requestBody"]["content"][JSON]["example"] = sent
            if answer := ANSWERS.get(operation["operationId"]):
                operation["responses"][answer.status]["content"][JSON]["example"] = answer.body
    return schema


@require_safe
def document(request: HttpRequest) -> JsonResponse:
    return JsonResponse(_document())


@require_safe
def to_page(request: HttpRequest) -> HttpResponse:
    return redirect("api:docs")


@require_safe
def page(request: HttpRequest) -> HttpResponse:
    schema = _document()
    named = schema["components"]["schemas"]
    routes = [
        _route(method, path, operation, named)
        for path, operations in schema["paths"].items()
        for method, operation in operations.items()
    ]
    objects = {name: _fields(each, named) for name, each in sorted(named.items()) if "properties" in each}
    context = {"routes": routes, "objects": objects, "base": request.build_absolute_uri("/api/v1")}
    return render(request, "api/reference.html", context)


def _route(method: str, path: str, operation: Schema, named: Schema) -> dict[str, Any]:
    body = _content(operation.get("requestBody", {}))
    answer = ANSWERS.get(operation["operationId"])
    return {
        "id": operation["operationId"],
        "tag": operation.get("tags", [""])[0],
        "method": method.upper(),
        "path": path,
        "summary": operation["summary"].capitalize(),
        "description": _prose(operation.get("description", "")),
        "parameters": [
            _row(each["name"], {"description": each.get("description", ""), **each["schema"]}, each["required"], named)
            for each in operation["parameters"]
            if each["in"] != "header"
        ],
        "body": _fields(named.get(_name(body), body), named),
        "example": json.dumps(BODIES[_name(body)], indent=2) if _name(body) else "",
        "example_answer": json.dumps(answer.body, indent=2) if answer else "",
        "answers": [
            ("Error" if status == "default" else f"{status} {HTTPStatus(status).phrase}", _name(_content(each)))
            for status, each in operation["responses"].items()
        ],
    }


def _content(message: Schema) -> Schema:
    return message.get("content", {}).get(JSON, {}).get("schema", {})


def _name(schema: Schema) -> str:
    return schema.get("$ref", "").rpartition("/")[2]


def _fields(schema: Schema, named: Schema) -> list[Row]:
    required = schema.get("required", ())
    rows = [_row(name, each, name in required, named) for name, each in schema.get("properties", {}).items()]
    return sorted(rows, key=lambda row: not row.required)


def _row(name: str, schema: Schema, required: bool, named: Schema) -> Row:
    options = schema.get("anyOf", [schema])
    facts = [words.format(each[key]) for each in options for key, words in BOUNDS.items() if key in each]
    if schema.get("default") not in (None, "", {}):
        facts.append(f"by default `{schema['default']}`")
    bounds = ", ".join(facts)
    description = f"{schema.get('description', '')} {bounds[:1].upper()}{bounds[1:]}{'.' if bounds else ''}"
    target = _name(options[0].get("items", options[0]))
    linked = target if "properties" in named.get(target, {}) else ""
    return Row(name, " or ".join(_type(each, named) for each in options), linked, required, _prose(description))


def _type(schema: Schema, named: Schema) -> str:
    if values := named.get(_name(schema), schema).get("enum"):
        return " | ".join(values)
    if "items" in schema:
        return f"list of {_type(schema['items'], named)}"
    return _name(schema) or schema.get("format") or schema.get("type", "any")


def _prose(text: str) -> str:
    """Text whose `marked` parts become code."""
    return mark_safe(re.sub("`(.+?)`", r"<code>\1</code>", escape(text.strip())))
