"""The equations that a text states, recomputed.

An equation is wrong only when no ordinary reading makes it right. Algebra and changes of unit are left alone.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from itertools import product

import regex

from .calculator import calculate
from .numbers import NUMBER, SCALE, SCALES, read_number

_REACH = 300
_FIGURE = rf"(?:\p{{Sc}} ?)?(?:\d+ \d/\d+(?![\d.]\d)|{NUMBER})(?:{SCALE})?(?: ?(?:%|percent\b|\p{{Sc}}(?! ?\d)))?"
_OPERATOR = r"(?:[-+*/×÷−–^·＋－]|(?<![\p{L}])[xX](?= ?[\d\p{Sc}(.])|(?<=%|percent|/\d+) of\b|times\b|plus\b|minus\b)"
_JOINING = r"(?:and|or|so|is|are|was|be|of|to|in|for|the|then|than|that|which|but|with|times|plus|minus)\b"
_UNIT_WORD = rf"(?!{_JOINING})(?:\p{{L}}{{2,}}(?:[-/]\p{{L}}+)*|\p{{Han}}|(?<= )[ghm]\b)"
_UNIT = rf"(?:/\p{{L}}{{2,}})?(?: ?{_UNIT_WORD}(?: {_UNIT_WORD}){{0,2}})?"
_TERM = rf"(?:\( ?)*(?:[-−](?=[\d\p{{Sc}}]))?{_FIGURE}(?>{_UNIT})(?: ?\))*"
_SUM = rf"{_TERM}(?: *{_OPERATOR} *{_TERM})*"
_SIDE = regex.compile(_SUM)
_EQUALS = regex.compile(r"(?<![<>=!])[=＝](?![=>])")
_PART = regex.compile(rf"(?<figure>{_FIGURE})(?>{_UNIT})|(?<operator>{_OPERATOR})|[()]")
# Signs that what looks like a whole side is only a part of one.
_CONTINUES_BEFORE = regex.compile(
    r"(?:[-+*/×÷−–^·√_\\{|] *|[\p{Latin}\p{Greek}\d)\]}!½¼¾]|[\d)%] +|\d[:.,]|\b[xX] +"
    r"|\b(?:half|thirds?|quarters?|twice|double|times|plus|minus|by|than|root|mod|log|ln|sin|cos|tan)(?: of)? +)$",
    regex.IGNORECASE,
)
_CONTINUES_AFTER = regex.compile(
    r"[\p{Latin}\p{Greek}\d(²³½¼¾]|[:,]\d| *[+*/×÷^·\\] *\w| *[-−–(] *[\d(]| *[-−–] *\p{L}\b|(?<=\d) +\d"
)
_IDIOM = regex.compile(r"24/7|\d{4}-\d\d-\d\d|\d\d?[-/]\d\d?[-/]\d{4}")
_RANGE = regex.compile(r"\p{Sc}?(\d+)[-–]\p{Sc}?(\d+)\D*")
_BULLET = regex.compile(r"^ *(?:[-*+•]|\d+[.)]) +")
_MARKUP = regex.compile(r"(?<![\d)] ?)\*\*|\*\*(?! ?[\d(])|`|\\[()\[\]]|\\(?=[$%])|\\(?:left|right)")
_LATEX = {r"\times": "×", r"\cdot": "×", r"\div": "÷", "**": "^"}
_SIGNS = {
    **dict.fromkeys(("x", "·", "of", "times"), "*"),
    **dict.fromkeys(("–", "−", "－", "minus"), "-"),
    **dict.fromkeys(("＋", "plus"), "+"),
}
_MEASURES = [
    [regex.compile(rf"(?i)(?<!\p{{Latin}})(?:{unit})s?(?!\p{{Latin}})") for unit in family.split()]
    for family in (
        "second|sec|秒 minute|min|分 hour|hr|h|小时|時間 day|天 week month year",
        r"cent|¢|pence|penny|pennies dollar|\$ euro|€ £ quarter dime nickel",
        "mm cm m|meter|metre km inch|inches foot|feet|ft yard mile",
        "mg g|gram kg|kilogram ounce|oz pound|lb ton",
        "ml l|liter|litre cup pint quart gallon",
        "kb mb gb tb",
    )
]


@dataclass(frozen=True)
class Equation:
    text: str
    left: str
    right: str
    value: Fraction
    """What the left side comes to."""
    holds: bool


def equations(text: str) -> Iterator[Equation]:
    for line in regex.sub(r"(?s)```.*?```", "", text).splitlines():
        line = _MARKUP.sub("", _BULLET.sub("", line))
        for command, sign in _LATEX.items():
            line = line.replace(command, sign)
        for equals in _EQUALS.finditer(line):
            before, after = line[max(0, equals.start() - _REACH) : equals.start()], line[equals.end() :][:_REACH]
            left, right = _left_side(before.rstrip()), _right_side(after.lstrip())
            if left and right and (equation := _recompute(left, right)):
                start, end = before.rindex(left), after.index(right) + len(right)
                yield Equation(before[start:] + equals[0] + after[:end], left, right, *equation)


def _left_side(text: str) -> str:
    sides = list(_SIDE.finditer(text))
    if not sides or sides[-1].end() < len(text) or sides[-1].end() - sides[-1].start() > _REACH - 30:
        return ""
    side, lead = sides[-1][0], text[: sides[-1].start()]
    if _CONTINUES_BEFORE.search(lead):
        return ""
    return side[1:].lstrip() if side.startswith("(") and side.count("(") > side.count(")") else side


def _right_side(text: str) -> str:
    if not (match := _SIDE.match(text)) or _CONTINUES_AFTER.match(text, match.end()):
        return ""
    return match[0][:-1].rstrip() if match[0].endswith(")") and match[0].count(")") > match[0].count("(") else match[0]


def _recompute(left: str, right: str) -> tuple[Fraction, bool] | None:
    if not any(part["operator"] for part in _PART.finditer(left.lstrip("-−("))):
        return None
    try:
        value = calculate(_expression(left))
        if any(_agreements(left, right)):
            return value, True
        return None if _is_no_sum(left, right) else (value, False)
    except ValueError:
        return None


def _is_no_sum(left: str, right: str) -> bool:
    """Whether it is a change of unit, a date, a range, or a label and a dash before a sum that holds."""
    both = f"{left} = {right}"
    if "dozen" in both or any(sum(bool(unit.search(both)) for unit in units) > 1 for units in _MEASURES):
        return True
    if span := _RANGE.fullmatch(left):
        return int(span[1]) < int(span[2]) and right[0] not in "-−"
    after_label = regex.fullmatch(r"\d\d? [-–] (.+[*×x/+].+)", left)
    return bool(_IDIOM.fullmatch(left) or (after_label and any(_agreements(after_label[1], right))))


def _agreements(left: str, right: str) -> Iterator[bool]:
    """Whether the sides agree, for each way to read commas, per cents and words such as "million"."""
    figures = [part["figure"] for part in _PART.finditer(right) if part["figure"]]
    percents = ("share", "plain", "markup") if regex.search("%|percent", left + right) else ("share",)
    for comma, scaled, on_left, on_right in product((False, True), (True, False), percents, percents[:2]):
        value = calculate(_expression(left, comma, scaled, on_left))
        yield value == calculate(_expression(right, comma, scaled, on_right))
        # The first figure alone may be rounded, or be carried on with: 2 + 3 = 5 * 2 = 10.
        number, factor = _figure(figures[0], comma, scaled, on_right)
        stated = Fraction(number) * factor * (-1 if right[0] in "-−" else 1)
        last_place = Fraction(10) ** (int(number.as_tuple().exponent) if isinstance(number, Decimal) else -9) * factor
        gap = abs(value - stated)
        if len(figures) > 1:
            yield gap == 0
        else:
            divides = regex.search(r"[/÷] *[\d\p{Sc}(.]", left)
            yield gap < last_place if divides else gap <= last_place / 2
            yield last_place < 1e-9 and gap <= abs(value) / 10**12  # Copied from floating-point arithmetic.
        # 6 / 1/2 = 12
        grouped = regex.sub(r"(?<=[/÷] *)(\d+/\d+)(?![.,]?\d)", r"(\1)", left)
        yield grouped != left and calculate(_expression(grouped, comma, scaled, on_left)) == stated


def _expression(side: str, comma: bool = False, scaled: bool = True, percent: str = "share") -> str:
    expression = ""
    for part in _PART.finditer(side):
        if figure := part["figure"]:
            number, factor = _figure(figure, comma, scaled, percent)
            value = f"({Fraction(number) * factor})"
            if percent == "markup" and regex.search("%|percent", figure) and expression[-1:] in ("+", "-"):
                expression = f"({expression[:-1]})*(1{expression[-1]}{value})"  # 80 + 25% = 100
            else:
                expression += value
        else:
            sign = part[0].strip().lower()
            expression += _SIGNS.get(sign, sign)
    return expression


def _figure(figure: str, comma: bool, scaled: bool, percent: str) -> tuple[Decimal | Fraction, Fraction]:
    """The number as written, and what its scale word or per cent sign multiplies it by."""
    scale = regex.search(SCALE, figure)
    factor = Fraction(SCALES[scale[0].strip().lower()] if scale and scaled else 1)
    if percent != "plain" and regex.search("%|percent", figure):
        factor /= 100
    if mixed := regex.search(r"(\d+) (\d/\d+)", figure):
        return calculate(f"{int(mixed[1])} + {mixed[2]}"), factor
    return read_number(regex.findall(NUMBER, figure)[0], decimal_comma=comma), factor
