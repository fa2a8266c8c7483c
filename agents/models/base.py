"""A model is one method."""

from dataclasses import dataclass, field
from decimal import Decimal
from functools import cached_property
from typing import Any, Protocol, runtime_checkable

from ..faults import Fault, LastingFault
from .reasoning import answer_in
from .streams import LiveText


@dataclass(frozen=True)
class Request:
    messages: list[dict[str, Any]]
    """In the OpenAI chat format."""
    schema: dict[str, Any] | None = None
    """A strict JSON Schema for the reply, enforced where the provider can."""
    tools: list[dict[str, Any]] | None = None
    max_tokens: int | None = None
    temperature: float | None = None
    thinking_tokens: int = 0
    """Added to `max_tokens` for a model that is known to think before it answers."""
    live: LiveText | None = None
    """Gets the reply as it is written, from a model that can stream. Not for a request with tools."""


@dataclass(frozen=True)
class ToolCall:
    id: str
    name: str
    arguments: str
    extra: dict[str, Any] = field(default_factory=dict)
    """Fields that the server wants back with the call, such as Gemini's thought signature."""


@dataclass(frozen=True)
class Reply:
    text: str
    finish_reason: str = "stop"
    refusal: str = ""
    tool_calls: tuple[ToolCall, ...] = ()
    input_tokens: int = 0
    output_tokens: int = 0
    cost: Decimal | None = None
    reasoning: dict[str, Any] = field(default_factory=dict)
    """The message's fields that hold the model's reasoning. Servers want them back between tool calls."""

    @cached_property
    def answer(self) -> str:
        """The text without any reasoning or control tokens. Drafts and verdicts are read only from this."""
        return answer_in(self.text)

    @property
    def ran_out_thinking(self) -> bool:
        """Whether a request for JSON reached its token limit before the JSON began."""
        return self.finish_reason == "length" and not self.answer.lstrip().startswith(("{", "```"))

    @property
    def flaw(self) -> str:
        """Why this is no complete answer, in plain words. Empty when it is one."""
        if self.refusal:
            return f"The model refused: {self.refusal}"
        if self.finish_reason == "content_filter":
            return "The provider's content filter stopped the reply."
        if self.finish_reason == "length" and not self.answer:
            return "The reply was cut off: the model used all its tokens before it answered. Raise max_tokens."
        if self.finish_reason == "length":
            return "The reply was cut off at the token limit. Raise max_tokens or ask for less."
        if self.finish_reason not in ("stop", "tool_calls"):
            return f"The reply was cut off by the provider ({self.finish_reason})."
        return "" if self.answer or self.tool_calls else "The model's reply was empty."


class Unusable(LastingFault):
    """A reply that must not be read, and is paid for all the same."""

    def __init__(self, message: str, reply: Reply) -> None:
        super().__init__(message)
        self.reply = reply


def usage_of(outcome: Reply | Fault) -> dict[str, Any]:
    """What a call used, for its entry in a log."""
    reply = outcome.reply if isinstance(outcome, Unusable) else outcome
    if isinstance(reply, Fault):
        return {}
    return {"input_tokens": reply.input_tokens, "output_tokens": reply.output_tokens, "cost": reply.cost}


@runtime_checkable
class Model(Protocol):
    def complete(self, request: Request) -> Reply:
        """Answer once, with no retry, or raise a `Fault`. Cut-off replies and refusals are returned, not raised."""
