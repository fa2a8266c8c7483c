"""Changing a request to suit a model that refused it, and remembering the change for its later calls."""

import re
from collections.abc import Set
from functools import lru_cache
from typing import Any, Literal, NamedTuple

from .completions import REASONING_FIELDS
from .errors import ServerError

Change = Literal[
    "temperature",
    "response_format",
    "reasoning_effort",
    "token_parameter",
    "tools_without_reasoning",
    "no_reasoning_back",
    "room_to_think",
    "opens_in_reasoning",
    "stream_options",
    "stream",
]
Body = dict[str, Any]

_DROPPED = {"temperature", "response_format", "reasoning_effort", "stream_options", "stream"}
_STREAM = re.compile(r"\bstream")
_OTHER_NAME = {"max_tokens": "max_completion_tokens", "max_completion_tokens": "max_tokens"}


class Remedy(NamedTuple):
    change: Change
    lasts: bool = True
    """False when only this request's value was refused, which says nothing of the next request."""


@lru_cache(maxsize=1000)
def learnt(model: str, settings: str) -> set[Change]:
    """What a model needs, for its callers to add to.

    Each process learns for itself. That takes one refused request, which is not billed, and so is not worth storing.
    """
    return set()


def changed(body: Body, changes: Set[Change]) -> Body:
    dropped = _DROPPED & changes | ({"stream_options"} if "stream" in changes else set())
    body = {key: value for key, value in body.items() if key not in dropped}
    if "token_parameter" in changes:
        body = {_OTHER_NAME.get(key, key): value for key, value in body.items()}
    if "tools_without_reasoning" in changes and "tools" in body:
        body["reasoning_effort"] = "none"
    if "no_reasoning_back" in changes:
        body["messages"] = [_without_reasoning(message) for message in body["messages"]]
    return body


def _without_reasoning(message: Body) -> Body:
    return {key: value for key, value in message.items() if key not in REASONING_FIELDS}


def remedies(body: Body, error: ServerError) -> list[Remedy]:
    """What may get this request past this error, the likeliest first."""
    return (_for_parameters(body, error) if error.status in (400, 422) else []) + _for_streaming(body, error)


def _for_streaming(body: Body, error: ServerError) -> list[Remedy]:
    if "stream" not in body:
        return []
    if "stream_options" in body and ("stream_options" in error.words or "include_usage" in error.words):
        return [Remedy("stream_options"), Remedy("stream")]
    # Servers word this refusal in many ways, so any refusal that is not plainly about the prompt may be it.
    may_be_it = error.status in (400, 405, 406, 415, 422, 501) and error.fault("").kind.startswith("http")
    return [Remedy("stream")] if may_be_it or (error.status != 429 and _STREAM.search(error.words)) else []


def _for_parameters(body: Body, error: ServerError) -> list[Remedy]:
    named = {parameter for parameter in body if parameter in error.words}
    found = []
    if "tools" in body and "reasoning_effort" in error.words and "none" in error.words:
        found.append(Remedy("tools_without_reasoning"))
    if "temperature" in named:
        # Every model that takes a temperature takes one up to 1.
        found.append(Remedy("temperature", lasts=error.is_about_support or body["temperature"] <= 1))
    if "response_format" in named:
        found.append(Remedy("response_format", lasts=error.is_about_support))
    if "reasoning_effort" in named and error.is_about_support:
        found.append(Remedy("reasoning_effort"))
    sent_back = {key for message in body["messages"] for key in message if key in REASONING_FIELDS}
    if error.is_about_support and any(key in error.words for key in sent_back):
        found.append(Remedy("no_reasoning_back"))
    for parameter, other in _OTHER_NAME.items():
        # A limit that is merely too high must not be renamed: a server that ignores the other name would have none.
        if parameter in named and (other in error.words or error.is_about_support):
            found.append(Remedy("token_parameter"))
    return found
