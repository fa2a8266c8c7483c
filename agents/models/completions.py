"""Reading a chat completion: its text, its tool calls, and what it used and cost."""

from decimal import Decimal
from typing import Any

from ..templates import as_text
from .base import Reply, ToolCall
from .prices import price
from .settings import ProviderSettings
from .tokens import estimate_tokens

_FINISH_REASONS = {
    **dict.fromkeys(("", "end_turn", "eos", "eos_token", "stop_sequence"), "stop"),
    **dict.fromkeys(("max_tokens", "model_length"), "length"),
    **dict.fromkeys(("tool_use", "function_call"), "tool_calls"),
}
REASONING_FIELDS = ("reasoning_content", "reasoning_details", "reasoning", "thinking_blocks", "extra_content")


def read_completion(data: dict[str, Any], settings: ProviderSettings, model: str, *, estimated_input: int) -> Reply:
    """One of another shape raises `AttributeError`, `LookupError` or `TypeError`."""
    choice = data["choices"][0]
    message = choice["message"]
    text = message.get("content") or ""
    if not isinstance(text, str):
        text = "".join(part["text"] for part in text if part["type"] == "text")
    calls = tuple(_tool_call(call, index) for index, call in enumerate(message.get("tool_calls") or ()))
    reasoning = {key: message[key] for key in REASONING_FIELDS if message.get(key) is not None}

    usage = data["usage"] if isinstance(data.get("usage"), dict) else {}
    input_tokens = _count(usage, "prompt_tokens")
    output_tokens = _count(usage, "completion_tokens")
    if input_tokens is not None and output_tokens is not None:
        # Gemini counts thinking only in the total.
        output_tokens = max(output_tokens, (_count(usage, "total_tokens") or 0) - input_tokens)
    # Without the server's own counts, estimates keep the budget working.
    if input_tokens is None:
        input_tokens = estimated_input
    if output_tokens is None:
        written = [text, *(call.arguments for call in calls), *map(as_text, reasoning.values())]
        output_tokens = estimate_tokens("".join(written))

    details = usage.get("prompt_tokens_details")
    cached = _count(details, "cached_tokens") or _count(usage, "prompt_cache_hit_tokens") or 0
    cache_writes = _count(details, "cache_write_tokens") or _count(usage, "cache_creation_input_tokens") or 0
    if cached + cache_writes > input_tokens:
        input_tokens += cached + cache_writes  # Some gateways count them beside the prompt.
    cost = None if model in settings.prices else _billed(usage)
    if cost is None:
        cost = price(
            settings, model, input_tokens, output_tokens, cached_tokens=cached, cache_write_tokens=cache_writes
        )

    finish = as_text(choice.get("finish_reason")).lower()
    return Reply(
        text=text,
        finish_reason=_FINISH_REASONS.get(finish, finish),
        refusal=as_text(message.get("refusal") or ""),
        tool_calls=calls,
        input_tokens=input_tokens,
        output_tokens=output_tokens,
        cost=cost,
        reasoning=reasoning,
    )


def _tool_call(call: dict[str, Any], index: int) -> ToolCall:
    return ToolCall(
        str(call.get("id") or f"call_{index}"),
        str(call["function"]["name"]),
        as_text(call["function"].get("arguments")),
        {key: call[key] for key in ("extra_content",) if key in call},
    )


def _billed(usage: dict[str, Any]) -> Decimal | None:
    """With the customer's own key at the vendor, OpenRouter's `cost` is only its fee."""
    cost = _dollars(usage, "cost")
    if not usage.get("is_byok"):
        return cost
    upstream = _dollars(usage.get("cost_details"), "upstream_inference_cost")
    return None if upstream is None else upstream + (cost or 0)


def _dollars(holder: Any, key: str) -> Decimal | None:
    value: Any = holder.get(key) if isinstance(holder, dict) else None
    return Decimal(str(value)) if type(value) in (int, float) and 0 <= value < 10_000 else None


def _count(holder: Any, key: str) -> int | None:
    value = holder.get(key) if isinstance(holder, dict) else None
    return value if type(value) is int and 0 <= value < 100_000_000 else None
