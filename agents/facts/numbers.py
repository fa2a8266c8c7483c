"""Numbers as people write them."""

from decimal import Decimal
from fractions import Fraction

import regex

NUMBER = (
    r"(?:\d{1,3}(?:\.\d{3}){1,9},\d{1,30}"  # 1.234,50
    r"|\d{1,3}(?:\.\d{3}){2,9}(?!\d)"  # 1.234.567
    r"|\d{1,3}(?:,\d\d){0,9}(?:[,'’\u00a0\u202f\u2009]\d{3}){1,9}(?!\d)(?:[.,]\d{1,30})?"  # 1,234.50 and 1,23,456
    r"|(?<!\d,)\d{1,30},\d{1,2}(?!\d|,\d)"  # 12,50
    r"|\d{1,60}(?:\.\d{1,30})?"
    r"|(?<![\w.])\.\d{1,30})"
)
SCALES = {
    **{"k": 10**3, "thousand": 10**3, "m": 10**6, "million": 10**6, "bn": 10**9, "billion": 10**9},
    **{"trillion": 10**12, "千": 10**3, "万": 10**4, "萬": 10**4, "亿": 10**8, "億": 10**8},
}
SCALE = r"(?:(?i:[ ]?(?:thousand|million|billion|trillion|bn)|k)\b|(?-i:M)\b|[千万萬亿億])"


def read_number(text: str, *, decimal_comma: bool = False) -> Decimal:
    """The value of a match of `NUMBER`. Only "1,234" and "1.234" depend on `decimal_comma`."""
    if text.isdecimal():
        return Decimal(text)
    if regex.fullmatch(r"[^\D0]\d{0,2}[.,]\d{3}", text):
        is_decimal = ("," in text) == decimal_comma
        return Decimal(text.replace(",", ".") if is_decimal else regex.sub(r"\D", "", text))
    whole, mark, part = regex.findall(r"^(.*?)(?:([.,])(\d+))?$", text)[0]
    if mark and mark in whole:
        whole, part = whole + part, ""
    return Decimal((regex.sub(r"\D", "", whole) or "0") + (f".{part}" if part else ""))


def readings(text: str) -> set[Fraction]:
    """Every value that a match of `NUMBER` may stand for."""
    return {Fraction(read_number(text, decimal_comma=comma)) for comma in (False, True)}
