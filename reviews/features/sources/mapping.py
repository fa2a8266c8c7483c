"""From a payload to a submission."""

import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from agents.faults import LastingFault
from agents.templates import fill, holds, render
from agents.words import storable_json
from reviews.core import limits
from reviews.core.connection_specs import SourceSpec
from reviews.core.errors import Invalid, Refused, path
from reviews.engine.config.parsing import parse
from reviews.engine.workflow import Submission

MOST_BYTES = 2_000_000


def read(body: bytes | str) -> Any:
    """A character that cannot be stored is replaced, since the sender could not mend it."""
    try:
        payload = storable_json(json.loads(body))
    except RecursionError:
        raise Invalid(f"The body is nested more than {limits.DEPTH} levels deep.") from None
    except ValueError as error:
        raise Refused(f"The body is not JSON. {error}") from None
    limits.check(payload, field="payload", limit=MOST_BYTES)
    return payload


def is_wanted(spec: SourceSpec, payload: Any) -> bool:
    with _naming("when"):
        return holds(spec.when, _values(payload))


def submission_for(spec: SourceSpec, payload: Any) -> Submission:
    values, made = _values(payload), {}
    for key in ("thread", "external_id", "draft"):
        if template := getattr(spec, key):
            with _naming(key):
                made[key] = render(template, values)
            if not made[key].strip():
                raise Invalid(f"The payload has nothing for {template}.", field=key)
    mappings: dict[str, dict[str, Any]] = {}
    for key in ("inputs", "metadata", "fields"):
        for name, template in getattr(spec, key).items():
            with _naming(path([key, name])):
                mappings.setdefault(key, {})[name] = fill(template, values)
    return parse(Submission.model_validate, {**made, **mappings})


def thread_of(spec: SourceSpec, payload: Any) -> str:
    """Empty when it has none, or that cannot be told."""
    with suppress(LastingFault):
        return render(spec.thread, _values(payload))[: limits.EXTERNAL_ID]
    return ""


def _values(payload: Any) -> dict[str, Any]:
    return {"payload": payload, **(payload if isinstance(payload, dict) else {})}


@contextmanager
def _naming(field: str) -> Iterator[None]:
    try:
        yield
    except LastingFault as fault:
        raise Invalid(str(fault), field=field) from None
