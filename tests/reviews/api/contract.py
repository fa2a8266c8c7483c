"""What a change to the API would break. `python -m tests.reviews.api.contract` refreshes the snapshot."""

import json
import os
import sys
from pathlib import Path

SNAPSHOT = Path(__file__).with_name("openapi.json")
REFRESH = "python -m tests.reviews.api.contract"


def current():
    from reviews.api.app import api

    return json.loads(json.dumps(api.get_openapi_schema()))


def breaking_changes(old, new):
    """What a client written for `old` could trip over in `new`."""
    return sorted(set(_Comparison(old, new).routes()))


class _Comparison:
    def __init__(self, old, new):
        self.old, self.new = old, new

    def routes(self):
        for path, operations in self.old["paths"].items():
            for method, before in operations.items():
                place = f"{method.upper()} {path}"
                if after := self.new["paths"].get(path, {}).get(method):
                    yield from self.operation(place, before, after)
                else:
                    yield f"{place} is gone"

    def operation(self, place, before, after):
        if before["operationId"] != after["operationId"]:
            yield f"{place} has another operationId"
        yield from self.schema(f"{place} request", _request(before), _request(after), sent=True)
        for status, answer in before["responses"].items():
            if status in after["responses"]:
                yield from self.schema(f"{place} {status}", _body(answer), _body(after["responses"][status]))
            else:
                yield f"{place} no longer answers {status}"

    def schema(self, place, before, after, sent=False):
        """What a client sends may only be widened, and what it receives only narrowed."""
        if sent and "default" in before and before["default"] != after.get("default"):
            yield f"{place} has another default"
        before, after = _by_type(before, self.old), _by_type(after, self.new)
        narrow, wide = (before, after) if sent else (after, before)
        if "any" not in wide and narrow.keys() - wide.keys():
            yield f"{place} has another type"
        for kind in before.keys() & after.keys():
            yield from self.same_type(place, before[kind], after[kind], sent)

    def same_type(self, place, before, after, sent):
        # Clients are told to expect new states and the like in answers, so only a lost value breaks.
        if "enum" in after and (set(before["enum"]) - set(after["enum"]) if "enum" in before else sent):
            yield f"{place} lost a value"
        if sent and _is_stricter(before, after):
            yield f"{place} is stricter"
        was, now = set(before.get("required", ())), set(after.get("required", ()))
        for name in now - was if sent else was - now:
            yield f"{place}.{name} is {'now required' if sent else 'no longer always there'}"
        for name, field in before.get("properties", {}).items():
            if name in after.get("properties", {}):
                yield from self.schema(f"{place}.{name}", field, after["properties"][name], sent)
            else:
                yield f"{place}.{name} is gone"
        for key in ("items", "additionalProperties"):
            if isinstance(before.get(key), dict) or isinstance(after.get(key), dict):
                inner = [each[key] if isinstance(each.get(key), dict) else {} for each in (before, after)]
                yield from self.schema(f"{place}[]", *inner, sent)


def _is_stricter(before, after):
    def tightened(key, sign):
        return key in after and (key not in before or (after[key] - before[key]) * sign > 0)

    return (
        any(tightened(key, 1) for key in ("minimum", "minLength", "minItems"))
        or any(tightened(key, -1) for key in ("maximum", "maxLength", "maxItems"))
        or after.get("pattern") not in (None, before.get("pattern"))
    )


def _by_type(schema, document):
    options = [
        document["components"]["schemas"][each["$ref"].rpartition("/")[2]] if "$ref" in each else each
        for each in schema.get("anyOf", [schema])
    ]
    return {each.get("type", "any"): each for each in options}


def _body(message):
    return message.get("content", {}).get("application/json", {}).get("schema", {})


def _request(operation):
    """The parameters and the body as one object."""
    parts = {each["name"]: (each["schema"], each["required"]) for each in operation["parameters"]}
    if body := operation.get("requestBody"):
        parts["body"] = (_body(body), body["required"])
    required = [name for name, (_, needed) in parts.items() if needed]
    return {"type": "object", "properties": {name: schema for name, (schema, _) in parts.items()}, "required": required}


if __name__ == "__main__":
    import django

    os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"
    django.setup()
    if SNAPSHOT.exists() and (broken := breaking_changes(json.loads(SNAPSHOT.read_text()), current())):
        sys.exit("\n".join(["The snapshot is unchanged, because this would break clients:", *broken]))
    SNAPSHOT.write_text(json.dumps(current(), indent=1, sort_keys=True, ensure_ascii=False) + "\n")
