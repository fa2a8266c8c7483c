"""A model is one method."""

from dataclasses import dataclass
from decimal import Decimal
from typing import Any, Protocol


@dataclass(frozen=True)
class Request:
    messages: list[dict[str, Any]]
    """In the OpenAI chat format."""
    schema: dict[str, Any] | None = None
    """A strict JSON Schema for the reply, enforced where the provider can."""
    tools: list[dict[str, Any]] | None = None
    max_tokens: int | None = None
    temperature: float | None = None


@dataclass(frozen=True)
class ToolCall:
    id: str
    name: str
    arguments: str


@dataclass(frozen=True)
class Reply:
    text: str
    finish_reason: str = "stop"
    refusal: str = ""
    tool_calls: tuple[ToolCall, ...] = ()
    input_tokens: int = 0
    output_tokens: int = 0
    cost: Decimal | None = None


class Model(Protocol):
    def complete(self, request: Request) -> Reply:
        """Answer once, with no retry, or raise a `Fault`. Cut-off replies and refusals are returned, not raised."""
