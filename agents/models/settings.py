"""How to talk to one OpenAI-compatible server."""

from dataclasses import dataclass, replace
from decimal import Decimal
from functools import lru_cache
from typing import Any, Literal
from urllib.parse import urlsplit

from pydantic import Field, JsonValue, field_validator

from ..values import HttpUrl, Value
from ..words import storable_json

PresetName = Literal[
    "openai",
    "azure",
    "anthropic",
    "gemini",
    "openrouter",
    "deepseek",
    "groq",
    "mistral",
    "ollama",
    "lmstudio",
    "vllm",
    "llama.cpp",
    "other",
]
TokenParameter = Literal["max_tokens", "max_completion_tokens"]
JsonMode = Literal["schema", "object", "prompt"]


@dataclass(frozen=True)
class Preset:
    label: str
    base_url: str = ""
    hosts: tuple[str, ...] = ()
    """Domains by which it is recognised."""
    token_parameter: TokenParameter = "max_tokens"
    json_mode: JsonMode = "schema"
    cuts_prompts: bool = False
    """It drops part of a prompt that is too long, and answers as if nothing had happened."""
    self_hosted: bool = False
    """No list price applies, whatever the model is called."""
    one_slot: bool = False
    """As installed, it answers one call at a time, and slowly."""
    price_list: str | None = None
    """Its id in genai-prices."""


PRESETS: dict[PresetName, Preset] = {
    "openai": Preset(
        "OpenAI", "https://api.openai.com/v1", ("openai.com",), "max_completion_tokens", price_list="openai"
    ),
    "azure": Preset(
        "Azure OpenAI",
        "https://YOUR-RESOURCE.openai.azure.com/openai/v1",
        ("azure.com",),
        "max_completion_tokens",
        price_list="azure",
    ),
    "anthropic": Preset(
        "Anthropic", "https://api.anthropic.com/v1", ("anthropic.com",), json_mode="prompt", price_list="anthropic"
    ),
    "gemini": Preset(
        "Google Gemini",
        "https://generativelanguage.googleapis.com/v1beta/openai",
        ("generativelanguage.googleapis.com",),
        price_list="google",
    ),
    "openrouter": Preset("OpenRouter", "https://openrouter.ai/api/v1", ("openrouter.ai",), price_list="openrouter"),
    "deepseek": Preset(
        "DeepSeek", "https://api.deepseek.com/v1", ("deepseek.com",), json_mode="object", price_list="deepseek"
    ),
    "groq": Preset("Groq", "https://api.groq.com/openai/v1", ("groq.com",), json_mode="object", price_list="groq"),
    "mistral": Preset("Mistral", "https://api.mistral.ai/v1", ("mistral.ai",), price_list="mistral"),
    "ollama": Preset("Ollama", "http://127.0.0.1:11434/v1", cuts_prompts=True, self_hosted=True, one_slot=True),
    "lmstudio": Preset("LM Studio", "http://127.0.0.1:1234/v1", cuts_prompts=True, self_hosted=True, one_slot=True),
    "vllm": Preset("vLLM", "http://127.0.0.1:8000/v1", self_hosted=True),
    "llama.cpp": Preset("llama.cpp", "http://127.0.0.1:8080/v1", self_hosted=True, one_slot=True),
    "other": Preset("Another OpenAI-compatible server"),
}
_PORTS: dict[int | None, PresetName] = {11434: "ollama", 1234: "lmstudio"}
_OWN_FIELDS = ("model", "messages", "tools", "response_format", "stream", "n")


@lru_cache(maxsize=128)
def guess_preset(base_url: str) -> PresetName:
    parts = urlsplit(base_url)
    for name, preset in PRESETS.items():
        if any(f".{parts.hostname}".endswith(f".{host}") for host in preset.hosts):
            return name
    return _PORTS.get(parts.port, "other")


class Price(Value):
    input: Decimal = Field(ge=0, title="Input", description="US dollars per million input tokens.")
    output: Decimal = Field(ge=0, title="Output", description="US dollars per million output tokens.")


class ProviderSettings(Value):
    base_url: HttpUrl = Field(
        "https://api.openai.com/v1", title="Base URL", description="The address before /chat/completions."
    )
    preset: PresetName | None = Field(
        None, title="Preset", description="The kind of server; guessed from the address when empty."
    )
    model: str = Field("", title="Default model", description="Used where a pipeline or critic names no model.")
    embedding_model: str = Field(
        "",
        max_length=200,
        title="Embedding model",
        description="With one, references and examples are found by meaning too.",
    )
    token_parameter: TokenParameter | None = Field(
        None, title="Token parameter", description="The request field that limits a reply; the preset's when empty."
    )
    json_mode: JsonMode | None = Field(
        None, title="JSON mode", description="How JSON replies are asked for; the preset's when empty."
    )
    context_size: int | None = Field(
        None, ge=1, title="Context size", description="In tokens. A prompt that does not fit is not sent."
    )
    timeout: float = Field(120, gt=0, le=3600, title="Timeout", description="Seconds that one call may take in all.")
    prices: dict[str, Price] = Field(
        {}, title="Prices", description="By model name, in US dollars per million tokens; overrides list prices."
    )
    extra_body: dict[str, JsonValue] = Field(
        {}, title="Extra request fields", description="Added to every request, such as reasoning_effort: low."
    )

    @field_validator("extra_body")
    @classmethod
    def _adds_only(cls, extra: dict[str, Any]) -> dict[str, Any]:
        for name in _OWN_FIELDS:
            if name in extra:
                raise ValueError(f"Redraft decides “{name}” for each request. Leave it out.")
        if not isinstance(extra.get("temperature", 0), int | float):
            raise ValueError("A temperature is a number.")
        if storable_json(extra) != extra:
            raise ValueError("It has a value that JSON cannot hold.")
        return extra

    @property
    def quirks(self) -> Preset:
        """The preset, with this provider's own settings laid over it."""
        preset = PRESETS[self.preset or guess_preset(self.base_url)]
        return replace(
            preset,
            token_parameter=self.token_parameter or preset.token_parameter,
            json_mode=self.json_mode or preset.json_mode,
        )
