"""What a call costs."""

import math
from decimal import Decimal

from .settings import ProviderSettings


def price(
    settings: ProviderSettings, name: str, input_tokens: int, output_tokens: int, *, cached_tokens: int = 0
) -> Decimal | None:
    """US dollars, or None when the price is unknown. Cached tokens are a part of the input tokens."""
    name = name or settings.model
    if own := settings.prices.get(name):
        return (own.input * input_tokens + own.output * output_tokens) / 1_000_000
    if settings.quirks.self_hosted:
        return None
    import genai_prices  # Slow to import.

    usage = genai_prices.Usage(
        input_tokens=input_tokens, output_tokens=output_tokens, cache_read_tokens=min(cached_tokens, input_tokens)
    )
    try:
        return genai_prices.calc_price(usage, name, provider_id=settings.quirks.price_list).total_price
    except (LookupError, ValueError):
        return None


def estimate_tokens(text: str) -> int:
    """A rough count that needs no tokeniser: four ASCII characters to a token, or three bytes of any other script."""
    plain = len(text.encode("ascii", "ignore"))
    return math.ceil(plain / 4 + (len(text.encode(errors="replace")) - plain) / 3)
