"""A model on any server that speaks OpenAI's chat completions."""

import json
from decimal import Decimal
from functools import lru_cache
from typing import TYPE_CHECKING, Any
from urllib.parse import parse_qsl, urlsplit

import httpx2

from ..faults import Fault, LastingFault, PassingFault, ProviderFault
from ..outbound import Outbound, deadline
from ..templates import as_text
from ..words import storable_json
from .base import Reply, Request, ToolCall
from .errors import ServerError
from .prices import estimate_tokens, price
from .settings import ProviderSettings

if TYPE_CHECKING:
    import openai

MAX_REPLY_BYTES = 8_000_000
_SHORTEST_REPLY = 64
_FINISH_REASONS = {
    **dict.fromkeys(("", "end_turn", "eos", "eos_token", "stop_sequence"), "stop"),
    **dict.fromkeys(("max_tokens", "model_length"), "length"),
    **dict.fromkeys(("tool_use", "function_call"), "tool_calls"),
}


class OpenAIModel:
    """One model of one provider. It uses the key that it is given, and never one from the environment."""

    def __init__(
        self, settings: ProviderSettings, name: str = "", *, api_key: str = "", outbound: Outbound | None = None
    ) -> None:
        self.settings = settings
        self.name = name or settings.model
        self._quirks = settings.quirks
        self._api_key = api_key.strip()
        self._outbound = outbound or Outbound()

    def complete(self, request: Request) -> Reply:
        if not self.name:
            raise LastingFault("No model is named. Set one on the pipeline, or a default model on the provider.")
        if not (self._api_key.isascii() and self._api_key.isprintable()):
            raise ProviderFault("The API key has characters that no key has. Enter it again.", kind="key")
        size = _prompt_tokens(request)
        self._check_context(size, request.max_tokens)
        body = self._body(request)
        client = _client(self.settings.base_url, self._api_key or "none", self._outbound)
        adapted: set[str] = set()
        with deadline(self.settings.timeout):
            while isinstance(answer := self._send(client, body), ServerError):
                if not _adapt(body, answer, adapted):
                    raise answer.fault(self.name)
        try:
            reply = self._read(answer, size)
        except (AttributeError, LookupError, TypeError):
            cause = "The provider's answer is not a well-formed chat completion."
            raise PassingFault(cause, kind="not-a-completion") from None
        if reply.finish_reason == "error":
            raise PassingFault("The provider failed in the middle of its reply.", kind="http-5xx")
        quirks = self._quirks
        if quirks.cuts_prompts and quirks.context_size and reply.input_tokens >= quirks.context_size:
            raise LastingFault(
                f"The prompt filled the context of {self.name}, so the server may have cut it. "
                "Raise the context size on the server and in the provider's settings."
            )
        return reply

    def _check_context(self, size: int, max_tokens: int | None) -> None:
        limit, room = self._quirks.context_size, max_tokens or _SHORTEST_REPLY
        if limit and size + room > limit:
            raise LastingFault(
                f"The prompt is too long: about {size:,} tokens and {room:,} for the reply, but the context of "
                f"{self.name} holds {limit:,}. Shorten the inputs, or raise the provider's context size."
            )

    def _body(self, request: Request) -> dict[str, Any]:
        quirks = self._quirks
        formats = {
            "schema": {
                "type": "json_schema",
                "json_schema": {"name": "reply", "strict": True, "schema": request.schema},
            },
            "object": {"type": "json_object"},
        }
        body = {
            "model": self.name,
            "messages": storable_json(request.messages),
            "tools": request.tools or None,
            "response_format": formats.get(quirks.json_mode) if request.schema else None,
            "temperature": request.temperature,
            quirks.token_parameter: request.max_tokens,
        }
        return {key: value for key, value in body.items() if value is not None}

    def _send(self, client: "openai.OpenAI", body: dict[str, Any]) -> dict[str, Any] | ServerError:
        import openai

        try:
            with client.chat.completions.with_streaming_response.create(
                model=self.name,
                # The SDK walks each named argument against its type hints, but sends `extra_body` as it is.
                messages=[],
                extra_body=body,
                extra_headers=_headers(client),
                timeout=self.settings.timeout,
            ) as response:
                content = bytearray()
                for chunk in response.iter_bytes():
                    content += chunk
                    if len(content) > MAX_REPLY_BYTES:
                        raise LastingFault("The provider's answer is too large to keep.", kind="not-a-completion")
                status, headers = response.status_code, response.headers
        except openai.APIStatusError as error:
            return ServerError.read(error.status_code, error.body, error.response.headers, secrets=[self._api_key])
        except (openai.APIConnectionError, httpx2.HTTPError) as error:
            raise self._connection_fault(error) from None
        try:
            data = storable_json(json.loads(content))
        except (ValueError, RecursionError):
            data = None
        if isinstance(data, dict) and isinstance(choices := data.get("choices"), list) and choices:
            # OpenRouter reports a failure in mid-reply inside the choice.
            if not (isinstance(choices[0], dict) and choices[0].get("error")):
                return data
            data = choices[0]
        return ServerError.read(status, data, headers, secrets=[self._api_key])

    def _connection_fault(self, error: Exception) -> Fault:
        cause = error.__cause__
        if isinstance(cause, Fault):
            cause.kind = "connection"
            return cause
        if isinstance(error, httpx2.TimeoutException) or isinstance(cause, httpx2.TimeoutException):
            return PassingFault(
                f"The call timed out: no complete answer within {self.settings.timeout:g} seconds. "
                "If the model is merely slow, raise the provider's timeout or lower its calls at once.",
                kind="timeout",
            )
        host = urlsplit(self.settings.base_url).netloc
        return PassingFault(f"The connection to {host} failed: {cause or error}", kind="connection")

    def _read(self, data: dict[str, Any], estimated_input: int) -> Reply:
        choice = data["choices"][0]
        message = choice["message"]
        text = message.get("content") or ""
        if not isinstance(text, str):
            text = "".join(part["text"] for part in text if part["type"] == "text")
        calls = tuple(
            ToolCall(
                str(call.get("id") or f"call_{index}"),
                str(call["function"]["name"]),
                as_text(call["function"].get("arguments")),
                {key: call[key] for key in ("extra_content",) if key in call},
            )
            for index, call in enumerate(message.get("tool_calls") or ())
        )
        # Without the server's own counts, estimates keep the budget working.
        usage = data["usage"] if isinstance(data.get("usage"), dict) else {}
        input_tokens = _count(usage, "prompt_tokens", estimated_input)
        output_tokens = _count(usage, "completion_tokens", estimate_tokens(text + "".join(c.arguments for c in calls)))
        cached = _count(usage.get("prompt_tokens_details"), "cached_tokens", 0)
        billed = usage.get("cost")
        if type(billed) in (int, float) and 0 <= usage["cost"] < 10_000 and self.name not in self.settings.prices:
            cost: Decimal | None = Decimal(str(billed))
        else:
            cost = price(self.settings, self.name, input_tokens, output_tokens, cached_tokens=cached)
        finish = as_text(choice.get("finish_reason")).lower()
        return Reply(
            text=text,
            finish_reason=_FINISH_REASONS.get(finish, finish),
            refusal=as_text(message.get("refusal") or ""),
            tool_calls=calls,
            input_tokens=input_tokens,
            output_tokens=output_tokens,
            cost=cost,
        )


def _adapt(body: dict[str, Any], error: ServerError, adapted: set[str]) -> bool:
    """Drop or rename a parameter that this model refuses, once each. A refused request is not billed."""
    other_name = {"max_tokens": "max_completion_tokens", "max_completion_tokens": "max_tokens"}
    for parameter in ("temperature", "response_format", *other_name):
        if parameter in body and parameter not in adapted and error.refuses(parameter):
            value = body.pop(parameter)
            if renamed := other_name.get(parameter):
                body[renamed] = value
                adapted.add(renamed)
            return True
    return False


def _prompt_tokens(request: Request) -> int:
    parts = [as_text(value) for message in request.messages for value in message.values()]
    return estimate_tokens("".join((*parts, as_text(request.tools)))) + 4 * len(request.messages)


def _count(usage: Any, key: str, otherwise: int) -> int:
    value = usage.get(key) if isinstance(usage, dict) else None
    return value if type(value) is int and 0 <= value < 100_000_000 else otherwise


@lru_cache(maxsize=64)
def _client(base_url: str, api_key: str, outbound: Outbound) -> "openai.OpenAI":
    import openai  # Slow to import.

    address, _, query = base_url.partition("?")
    return openai.OpenAI(
        base_url=address,
        default_query=dict(parse_qsl(query)),
        api_key=api_key,
        max_retries=0,
        http_client=outbound.client,
    )


def _headers(client: "openai.OpenAI") -> "dict[str, str | openai.Omit]":
    """Only these are sent. The SDK's defaults take an organisation, a project and any header from the environment."""
    import openai

    defaults = {name.lower(): openai.omit for name in client.default_headers}
    return {
        **defaults,
        "accept": "application/json",
        "authorization": f"Bearer {client.api_key}",
        "content-type": "application/json",
        "user-agent": client.user_agent,
    }
