"""The filters that read their values by the rules in `values`, where Liquid's own would take `$49.90` for 0."""

from collections.abc import Callable, Mapping
from decimal import ROUND_HALF_UP, Decimal
from typing import Any

from liquid import is_undefined
from liquid.filter import sequence_filter

from .values import Unreadable, are_equal, as_json, as_number, as_text, comparable, format_date, is_empty, is_true

Filter = Callable[..., Any]

_ARITHMETIC = ("abs", "at_least", "at_most", "ceil", "divided_by", "floor", "minus", "modulo", "plus", "times")


def replacements(liquids: Mapping[str, Filter]) -> dict[str, Filter]:
    return {
        **{name: _on_numbers(liquids[name]) for name in _ARITHMETIC},
        "round": _on_numbers(_round),
        "sum": _sum,
        "sort": _sort,
        "where": _where,
        "reject": _reject,
        "find": lambda *arguments: next(iter(_where(*arguments)), None),
        "has": lambda *arguments: bool(_where(*arguments)),
        "date": format_date,
        "default": _default,
        "json": as_json,
    }


def _on_numbers(function: Filter) -> Filter:
    return lambda *arguments: function(*map(as_number, arguments))


def _round(number: float, places: float = 0) -> int | float:
    """Halves go away from zero, as on an invoice."""
    rounded = Decimal(str(number)).quantize(Decimal(1).scaleb(-int(places)), ROUND_HALF_UP)
    return float(rounded) if places > 0 and isinstance(number, float) else int(rounded)


def _default(value: Any, fallback: Any = "", *, allow_false: bool = True) -> Any:
    """False is kept unless the template says otherwise: `{{ refundable | default: "yes" }}` must not reverse it."""
    is_missing = is_undefined(value) or is_empty(value) or (value is False and not allow_false)
    return fallback if is_missing else value


def _part(entry: Any, key: Any) -> Any:
    if key is None:
        return entry
    return entry.get(key) if isinstance(entry, Mapping) else None


@sequence_filter
def _sum(entries: list[Any], key: Any = None) -> int | float:
    parts = (_part(entry, key) for entry in entries)
    # Liquid's `map` marks a missing key with an object that equals None.
    numbers = [as_number(part) for part in parts if not (is_empty(part) or are_equal(part, None))]
    total = sum(Decimal(str(number)) for number in numbers)
    return float(total) if any(isinstance(number, float) for number in numbers) else int(total)


@sequence_filter
def _sort(entries: list[Any], key: Any = None) -> list[Any]:
    """Entries without a value come last."""
    filled = [entry for entry in entries if not is_empty(_part(entry, key))]
    empty = [entry for entry in entries if is_empty(_part(entry, key))]
    parts = [_part(entry, key) for entry in filled]
    try:
        ranks = comparable(parts)
    except Unreadable:
        ranks = [as_text(part) for part in parts]
    return [filled[index] for index in sorted(range(len(filled)), key=lambda index: ranks[index])] + empty


def _fits(entry: Any, key: Any, wanted: Any) -> bool:
    if isinstance(entry, str):
        return as_text(key) in entry
    part = _part(entry, key)
    return is_true(part) if is_undefined(wanted) or wanted is None else are_equal(part, wanted)


@sequence_filter
def _where(entries: list[Any], key: Any, wanted: Any = None) -> list[Any]:
    return [entry for entry in entries if _fits(entry, key, wanted)]


@sequence_filter
def _reject(entries: list[Any], key: Any, wanted: Any = None) -> list[Any]:
    return [entry for entry in entries if not _fits(entry, key, wanted)]
