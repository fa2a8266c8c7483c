"""What a call costs."""

from decimal import Decimal

from .settings import ProviderSettings


def price(
    settings: ProviderSettings,
    name: str,
    input_tokens: int,
    output_tokens: int,
    *,
    cached_tokens: int = 0,
    cache_write_tokens: int = 0,
) -> Decimal | None:
    """US dollars, or None when the price is unknown. Tokens read from or written to a cache are part of the input.

    A list price is that of the preset's vendor, or of the vendor at the address. A model's name alone says nothing,
    since the same model costs another amount at each host, and nothing on one's own machine.
    """
    name = name or settings.model
    if own := settings.prices.get(name):
        return (own.input * input_tokens + own.output * output_tokens) / 1_000_000
    if settings.quirks.self_hosted:
        return None
    import genai_prices  # Slow to import.

    read = min(cached_tokens, input_tokens)
    usage = genai_prices.Usage(
        input_tokens=input_tokens,
        output_tokens=output_tokens,
        cache_read_tokens=read,
        cache_write_tokens=min(cache_write_tokens, input_tokens - read),
    )
    vendor = settings.quirks.price_list
    try:
        if vendor:
            return genai_prices.calc_price(usage, name, provider_id=vendor).total_price
        return genai_prices.calc_price(usage, name, provider_api_url=settings.base_url).total_price
    except (LookupError, ValueError):
        return None
