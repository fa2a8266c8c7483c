"""How to talk to one OpenAI-compatible server."""

from dataclasses import dataclass, replace
from decimal import Decimal
from functools import lru_cache
from typing import Literal
from urllib.parse import urlsplit

from pydantic import Field

from ..values import HttpUrl, Value

PresetName = Literal["openai", "azure", "anthropic", "gemini", "openrouter", "ollama", "vllm", "llama.cpp", "other"]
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
    context_size: int | None = None
    cuts_prompts: bool = False
    """It drops part of a prompt that is too long, and answers as if nothing had happened."""
    self_hosted: bool = False
    """No list price applies, whatever the model is called."""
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
    "ollama": Preset("Ollama", "http://127.0.0.1:11434/v1", context_size=4096, cuts_prompts=True, self_hosted=True),
    "vllm": Preset("vLLM", "http://127.0.0.1:8000/v1", self_hosted=True),
    "llama.cpp": Preset("llama.cpp", "http://127.0.0.1:8080/v1", self_hosted=True),
    "other": Preset("Another OpenAI-compatible server"),
}


@lru_cache(maxsize=128)
def guess_preset(base_url: str) -> PresetName:
    parts = urlsplit(base_url)
    for name, preset in PRESETS.items():
        if any(f".{parts.hostname}".endswith(f".{host}") for host in preset.hosts):
            return name
    return "ollama" if parts.port == 11434 else "other"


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

    @property
    def quirks(self) -> Preset:
        """The preset, with this provider's own settings laid over it."""
        preset = PRESETS[self.preset or guess_preset(self.base_url)]
        return replace(
            preset,
            token_parameter=self.token_parameter or preset.token_parameter,
            json_mode=self.json_mode or preset.json_mode,
            context_size=self.context_size or preset.context_size,
        )
