"""Answers the tool approvals of the OpenAI Agents SDK."""

import json
from collections.abc import Sequence
from typing import Any, Protocol

from .calls import Approvals, Call
from .flows import Deadline, Flow

UNREVIEWABLE = "The tool did not run. Only a function call whose arguments are a JSON object can be reviewed."


class RunState(Protocol):
    """What is used of `agents.RunState`."""

    def get_interruptions(self) -> Sequence[Any]: ...

    def approve(self, approval_item: Any) -> None: ...

    def reject(self, approval_item: Any, *, rejection_message: str) -> None: ...


def answer(approvals: Approvals, pipeline: str, state: RunState, *, timeout: float | None = None) -> Flow[None]:
    """Have each interrupted tool call reviewed, and approve or reject it in `state`.

    The SDK can only run the model's own arguments, so an edited call is rejected with the edit as the reason.
    """
    calls = {}
    for interruption in state.get_interruptions():
        call = _call(interruption)
        if call is None:
            state.reject(interruption, rejection_message=UNREVIEWABLE)
        else:
            calls[interruption] = call
    verdicts = yield from approvals.ask(pipeline, list(calls.values()), Deadline(timeout))
    for interruption, verdict in zip(calls, verdicts, strict=True):
        if verdict.approved_unchanged:
            state.approve(interruption)
        else:
            state.reject(interruption, rejection_message=verdict.refusal)


def _call(interruption: Any) -> Call | None:
    """None when a reviewer would not see all that runs. A shell call, for one, has its command outside `arguments`."""
    raw = interruption.raw_item
    kind = raw.get("type") if isinstance(raw, dict) else raw.type
    if kind != "function_call":
        return None
    try:
        arguments = json.loads(interruption.arguments or "{}")
    except ValueError:
        return None
    return Call(interruption.qualified_name, arguments, interruption.call_id) if isinstance(arguments, dict) else None
