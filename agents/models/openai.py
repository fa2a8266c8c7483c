"""A model on any server that speaks OpenAI's chat completions."""

import json
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager
from functools import lru_cache, partial
from typing import TYPE_CHECKING, Any, NamedTuple
from urllib.parse import parse_qsl, urlsplit

import httpx2
from pydantic import BaseModel, Field, FiniteFloat

from ..faults import Fault, LastingFault, PassingFault, ProviderFault, Stopped
from ..outbound import Outbound, deadline
from ..templates import as_text
from ..words import storable_json
from . import adapting
from .adapting import Body
from .base import Reply, Request, Unusable
from .completions import read_completion
from .errors import ServerError
from .headers import check_headers
from .reasoning import opens_in_reasoning
from .settings import ProviderSettings
from .streams import LiveText, Stream
from .tokens import estimate_tokens, was_cut

if TYPE_CHECKING:
    import openai

MAX_REPLY_BYTES = 8_000_000
MAX_STREAM_BYTES = 100_000_000
"""Each token comes in an event of some 300 bytes."""
_OPENS_IN_REASONING = re.compile(r"deepseek-r1|qwq|thinking", re.IGNORECASE)
"""Their templates put the opening marker in the prompt. Any other such model is known from its first reply on."""
_SHORTEST_REPLY = 64
_TOKENS_A_MESSAGE = 4


class _Answer(NamedTuple):
    status: int
    data: Any
    headers: Mapping[str, str]


class _Embedding(BaseModel):
    index: int = 0
    embedding: list[FiniteFloat] = Field(min_length=1)


class _Embeddings(BaseModel):
    data: list[_Embedding]


class _BrokeOff(Exception):
    """A stream ended before its reply did. The request is sent again, for an answer in one piece."""


class OpenAIModel:
    """One model of one provider. It uses the key that it is given, and never one from the environment."""

    def __init__(
        self,
        settings: ProviderSettings,
        name: str = "",
        *,
        api_key: str = "",
        headers: Mapping[str, str] | None = None,
        outbound: Outbound | None = None,
    ) -> None:
        self.settings = settings
        self.name = name or settings.model
        self._quirks = settings.quirks
        self._api_key = api_key.strip()
        self._headers = check_headers(headers or {})
        self._outbound = outbound or Outbound()
        shaping = (settings.base_url, self._quirks, settings.extra_body)
        self._learnt = adapting.learnt(self.name, repr(shaping))

    def complete(self, request: Request) -> Reply:
        if not self.name:
            raise LastingFault("No model is named. Set one on the pipeline, or a default model on the provider.")
        prompt = _prompt(request)
        size = estimate_tokens(prompt + as_text(request.tools)) + _TOKENS_A_MESSAGE * len(request.messages)
        completion = self._ask(self._body(request, self._reply_limit(request, size)), request.live)
        try:
            reply = read_completion(completion, self.settings, self.name, estimated_input=size)
        except (AttributeError, LookupError, TypeError):
            cause = "The provider's answer is not a well-formed chat completion."
            raise PassingFault(cause, kind="not-a-completion") from None
        if reply.finish_reason == "error":
            raise PassingFault("The provider failed in the middle of its reply.", kind="http-5xx")
        if reply.finish_reason == "stopped":
            raise Unusable(str(Stopped()), reply)
        self._check_whole(prompt, size, reply)
        if request.live and opens_in_reasoning(reply.text):
            self._learnt.add("opens_in_reasoning")
        if request.thinking_tokens and reply.ran_out_thinking:
            self._learnt.add("room_to_think")
        return reply

    def served_models(self) -> list[str]:
        """The names of all the models that the server offers, or a `Fault`."""
        client = self._client()
        with deadline(self.settings.timeout):
            answer = self._fetch(client, client.models.with_streaming_response.list)
        entries = answer.data.get("data") if isinstance(answer.data, dict) else answer.data
        if answer.status >= 300 and answer.status != 404:
            raise self._error(answer).fault(self.name)
        if answer.status == 404 or not isinstance(entries, list):
            raise LastingFault("The server does not list its models.")
        names = {as_text(entry.get("id")) for entry in entries if isinstance(entry, dict)}
        # Gemini lists "models/NAME", and its price list knows only NAME.
        prefix = "models/" if self._quirks.price_list == "google" else ""
        return sorted((name.removeprefix(prefix) for name in names if name), key=str.casefold)

    def embed(self, texts: list[str]) -> tuple[list[list[float]], int]:
        """A vector for each text, and an estimate of their tokens; or a `Fault`."""
        client = self._client()
        create = client.embeddings.with_streaming_response.create
        with deadline(self.settings.timeout):
            answer = self._fetch(client, partial(create, model=self.name, input=texts, encoding_format="float"))
        if answer.status >= 300:
            raise self._error(answer).fault(self.name)
        try:
            read = _Embeddings.model_validate(answer.data)
        except ValueError:
            read = _Embeddings(data=[])
        vectors = [each.embedding for each in sorted(read.data, key=lambda each: each.index)]
        if len(vectors) != len(texts) or len(set(map(len, vectors))) != 1:
            raise LastingFault("The provider's answer does not have a vector for each text.")
        return vectors, estimate_tokens(" ".join(texts))

    def _reply_limit(self, request: Request, size: int) -> int | None:
        limit, context_size = request.max_tokens, self.settings.context_size
        if limit and "room_to_think" in self._learnt:
            limit += request.thinking_tokens
        if not context_size:
            return limit
        room = context_size - size
        if room < min(limit or _SHORTEST_REPLY, _SHORTEST_REPLY):
            raise LastingFault(
                f"The prompt is too long: about {size:,} tokens, but the context of {self.name} holds "
                f"{context_size:,} with the reply. Shorten the inputs, or raise the provider's context size."
            )
        return limit and min(limit, room)

    def _check_whole(self, prompt: str, size: int, reply: Reply) -> None:
        counted, context_size = reply.input_tokens, self.settings.context_size
        cuts_prompts, is_vendor = self._quirks.cuts_prompts, bool(self._quirks.price_list)
        if not was_cut(prompt, counted, cuts_prompts=cuts_prompts, is_vendor=is_vendor, context_size=context_size):
            return
        how = ", with OLLAMA_CONTEXT_LENGTH" if self._quirks.label == "Ollama" else ""
        raise Unusable(
            f"The server may have cut the prompt: it read {counted:,} tokens of about {size:,}. "
            f"Raise the context size of {self.name} on the server{how}, or shorten the inputs.",
            reply,
        )

    def _body(self, request: Request, max_tokens: int | None) -> Body:
        formats = {
            "schema": {
                "type": "json_schema",
                "json_schema": {"name": "reply", "strict": True, "schema": request.schema},
            },
            "object": {"type": "json_object"},
        }
        own = {
            "model": self.name,
            "messages": storable_json(request.messages),
            "tools": request.tools or None,
            "response_format": formats.get(self._quirks.json_mode) if request.schema else None,
            "temperature": request.temperature,
            self._quirks.token_parameter: max_tokens,
            **({"stream": True, "stream_options": {"include_usage": True}} if request.live else {}),
        }
        return self.settings.extra_body | {key: value for key, value in own.items() if value is not None}

    def _ask(self, body: Body, live: LiveText | None) -> dict[str, Any]:
        """Send it until the server takes it, trying each remedy once. What worked is remembered."""
        client = self._client()
        changes = self._learnt.copy()
        lasting: set[adapting.Change] = set()
        with deadline(self.settings.timeout):
            while True:
                sent = adapting.changed(body, changes)
                if live:
                    thinks = "opens_in_reasoning" in self._learnt or _OPENS_IN_REASONING.search(self.name)
                    live.restart(opens_in_reasoning=bool(thinks))
                try:
                    answer = self._send(client, sent, Stream(live) if live and "stream" in sent else None)
                except _BrokeOff:
                    changes.add("stream")
                    continue
                if not isinstance(answer, ServerError):
                    self._learnt.update(lasting)
                    return answer
                untried = [each for each in adapting.remedies(sent, answer) if each.change not in changes]
                if not untried:
                    raise answer.fault(self.name)
                remedy = untried[0]
                changes.add(remedy.change)
                if remedy.lasts:
                    lasting.add(remedy.change)

    def _send(self, client: "openai.OpenAI", body: Body, stream: Stream | None) -> dict[str, Any] | ServerError:
        create = client.chat.completions.with_streaming_response.create
        # The SDK walks each named argument against its type hints, but sends `extra_body` as it is.
        answer = self._fetch(client, partial(create, model=self.name, messages=[], extra_body=body), stream)
        choices = answer.data.get("choices") if answer.status < 300 and isinstance(answer.data, dict) else None
        if not (isinstance(choices, list) and choices):
            return self._error(answer)
        # OpenRouter reports a failure in mid-reply inside the choice.
        if isinstance(choices[0], dict) and choices[0].get("error"):
            return self._error(answer._replace(data=choices[0]))
        return answer.data

    def _fetch(
        self, client: "openai.OpenAI", call: Callable[..., AbstractContextManager[Any]], stream: Stream | None = None
    ) -> _Answer:
        import openai

        try:
            with call(extra_headers=_headers(client, self._headers), timeout=self.settings.timeout) as response:
                data = _read(response.iter_bytes(), stream)
        except openai.APIStatusError as error:
            return _Answer(error.status_code, error.body, error.response.headers)
        except (openai.APIConnectionError, httpx2.HTTPError) as error:
            fault = self._connection_fault(error)
            if stream and stream.has_begun and fault.kind == "connection":
                raise _BrokeOff from None
            raise fault from None
        return _Answer(response.status_code, data, response.headers)

    def _client(self) -> "openai.OpenAI":
        if not (self._api_key.isascii() and self._api_key.isprintable()):
            raise ProviderFault("The API key has characters that no key has. Enter it again.", kind="key")
        return _client(self.settings.base_url, self._api_key or "none", self._outbound)

    def _error(self, answer: _Answer) -> ServerError:
        values = list(self._headers.values())
        without_scheme = [value.rpartition(" ")[2] for value in values]
        return ServerError.read(*answer, secrets=[self._api_key, *values, *without_scheme])

    def _connection_fault(self, error: Exception) -> Fault:
        cause = error.__cause__
        if isinstance(cause, Stopped):
            return cause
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


def _read(chunks: Iterator[bytes], stream: Stream | None) -> Any:
    """The answer as JSON, or None. A server that is asked to stream may answer in one piece all the same."""
    content, size = bytearray(), 0
    try:
        for chunk in chunks:
            size += len(chunk)
            if stream:
                stream.feed(chunk)
            if not (stream and stream.has_begun):
                content += chunk
            if len(content) > MAX_REPLY_BYTES or size > MAX_STREAM_BYTES:
                raise LastingFault("The provider's answer is too large to keep.", kind="not-a-completion")
        if stream:
            stream.feed(b"\n")
    except Stopped:
        if not (stream and stream.has_begun):
            raise
        return storable_json(stream.completion(unfinished="stopped"))
    except ValueError:
        raise _BrokeOff from None
    if stream and stream.has_begun:
        if not stream.is_complete:
            raise _BrokeOff
        return storable_json(stream.completion())
    try:
        return storable_json(json.loads(content))
    except (ValueError, RecursionError):
        return None


def _prompt(request: Request) -> str:
    """What the model must read. Reasoning that is sent back is left out, since many servers do not count it."""
    parts = []
    for message in request.messages:
        parts.append(message.get("content"))
        parts += [call.get("function") for call in message.get("tool_calls") or ()]
    return "\n".join(as_text(part) for part in parts if part)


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


def _headers(client: "openai.OpenAI", own: Mapping[str, str]) -> "dict[str, str | openai.Omit]":
    """Only these are sent. The SDK's defaults take an organisation, a project and any header from the environment."""
    import openai

    defaults = {name.lower(): openai.omit for name in client.default_headers}
    return {
        **defaults,
        "accept": "application/json",
        "authorization": f"Bearer {client.api_key}",
        "content-type": "application/json",
        "user-agent": client.user_agent,
        **{name.lower(): value for name, value in own.items()},
    }
