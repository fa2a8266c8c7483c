"""JSON Schema, for asking models and for checking values. A check fetches nothing."""

import json
from collections.abc import Iterator
from typing import Any

import regex

from .faults import LastingFault
from .models.reasoning import mentions_markers
from .words import storable_json

PATTERN_SECONDS = 1.0


def strict_object(**properties: Any) -> dict[str, Any]:
    """An object schema as providers enforce it: every key required, in this order, and no other."""
    return {"type": "object", "properties": properties, "required": list(properties), "additionalProperties": False}


def json_object(text: str) -> dict[str, Any]:
    """The object in a reply, without any fence or words round it. Empty when there is none."""
    start, end = text.find("{"), text.rfind("}") + 1
    if mentions_markers(text[end:]):
        return {}  # The object may be one that the model only considered while it reasoned.
    try:
        return storable_json(json.loads(text[start:end], strict=False))
    except (ValueError, RecursionError):
        return {}


def check_schema(schema: Any) -> dict[str, Any]:
    """A schema from a mapping or from JSON text, or a `ValueError` that says what is wrong with it."""
    import jsonschema  # Slow to import, and most pipelines have no schema.

    try:
        schema = json.loads(schema if isinstance(schema, str) else json.dumps(schema, allow_nan=False))
    except (TypeError, ValueError) as error:
        raise ValueError(f"The schema is not valid JSON: {error}.") from None
    if not isinstance(schema, dict) or not isinstance(schema.get("$schema", ""), str):
        raise ValueError("Give a JSON Schema as a mapping.")
    try:
        _dialect(schema).check_schema(schema)
    except jsonschema.SchemaError as error:
        raise ValueError(f"The schema is not valid at {error.json_path}: {error.message}.") from None
    return schema


def violations(schema: dict[str, Any], value: Any) -> Iterator[str]:
    """Each way in which a value does not fit a schema, in a sentence."""
    import jsonschema
    from referencing import Registry
    from referencing.exceptions import Unresolvable

    def pattern(validator: Any, expected: str, instance: Any, schema: Any) -> Iterator[jsonschema.ValidationError]:
        if isinstance(instance, str) and not regex.search(expected, instance, timeout=PATTERN_SECONDS):
            yield jsonschema.ValidationError(f"{instance!r} does not match {expected!r}")

    dialect = jsonschema.validators.extend(_dialect(schema), {"pattern": pattern})
    validator = dialect(schema, registry=Registry(), format_checker=dialect.FORMAT_CHECKER)
    try:
        for error in validator.iter_errors(value):
            message = error.message if len(error.message) < 300 else f"{error.message[:140]} … {error.message[-140:]}"
            yield f"At {error.json_path}: {message}."
    except Unresolvable as error:
        raise LastingFault(f"The schema refers to {error.ref}, which is not part of it. Nothing is fetched.") from None
    except (TimeoutError, RecursionError):
        raise LastingFault("The schema takes too long to check. Simplify its patterns and references.") from None


def _dialect(schema: dict[str, Any]) -> Any:
    import jsonschema

    return jsonschema.validators.validator_for(schema, default=jsonschema.Draft202012Validator)
