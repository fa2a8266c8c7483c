"""Answers the interrupts of LangChain's `HumanInTheLoopMiddleware`, in both of its modes."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Protocol

from .calls import Approvals, Call, Verdict
from .flows import Deadline, Flow


class Interrupt(Protocol):
    """What is used of `langgraph.types.Interrupt`."""

    id: str
    value: Any
    response_schema: Any


class Action(NamedTuple):
    interrupt: Interrupt
    call: Call
    takes_edits: bool


def answer(
    approvals: Approvals, pipeline: str, interrupts: Sequence[Interrupt], *, timeout: float | None = None
) -> Flow[dict[str, Any]]:
    """Have each interrupted tool call reviewed, and return the value for `Command(resume=...)`."""
    actions = [action for interrupt in interrupts for action in _actions(interrupt)]
    verdicts = yield from approvals.ask(pipeline, [action.call for action in actions], Deadline(timeout))
    resume: dict[str, Any] = {}
    for action, verdict in zip(actions, verdicts, strict=True):
        decision = _decision(verdict, takes_edits=action.takes_edits)
        if _is_batch(action.interrupt):
            resume.setdefault(action.interrupt.id, {"decisions": []})["decisions"].append(decision)
        else:
            resume[action.interrupt.id] = decision
    return resume


def _is_batch(interrupt: Interrupt) -> bool:
    return isinstance(interrupt.value, dict) and "action_requests" in interrupt.value


def _actions(interrupt: Interrupt) -> list[Action]:
    value = interrupt.value
    if _is_batch(interrupt):
        requests = value["action_requests"]
        allowed = [config["allowed_decisions"] for config in value["review_configs"]]
    elif isinstance(value, dict) and value.get("type") == "tool_approval":
        requests = [value]
        # Here only the answer's JSON schema, a union tagged by the type of decision, says which are allowed.
        allowed = [interrupt.response_schema.get("discriminator", {}).get("mapping", {})]
    else:
        raise ValueError(f"The interrupt {interrupt.id} is not from HumanInTheLoopMiddleware. Answer it yourself.")
    return [
        Action(interrupt, Call(request["name"], request["args"], f"{interrupt.id}/{index}"), "edit" in allowed[index])
        for index, request in enumerate(requests)
    ]


def _decision(verdict: Verdict, *, takes_edits: bool) -> dict[str, Any]:
    if verdict.approved_unchanged:
        return {"type": "approve"}
    if verdict.arguments is not None and takes_edits:
        return {"type": "edit", "edited_action": {"name": verdict.call.tool, "args": verdict.arguments}}
    return {"type": "reject", "message": verdict.refusal}
