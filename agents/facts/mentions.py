"""The numbers, dates, links and email addresses that a text mentions, in a form that ignores formatting."""

from collections.abc import Container, Hashable, Iterator
from dataclasses import dataclass
from fractions import Fraction
from typing import Literal
from urllib.parse import unquote

import regex

from .numbers import NUMBER, SCALE, SCALES, read_number, readings

MentionKind = Literal["numbers", "dates", "urls", "emails"]

# English, German, French and Spanish, with their usual short forms.
_MONTHS = [
    "jan(?:uary?|vier)?|enero",
    "feb(?:ruary?|rero)?|février",
    "mar(?:ch|s|zo)?|märz",
    "apr(?:il)?|avril|abril",
    "(?-i:May|MAY)|mai|mayo",
    "jun(?:e|io?)?|juin",
    "jul(?:y|io?)?|juillet",
    "aug(?:ust)?|août|agosto",
    "sep(?:t|tember|tembre|tiembre)?",
    "oct(?:ober|obre|ubre)?|okt(?:ober)?",
    "nov(?:ember|embre|iembre)?",
    "dec(?:ember)?|dez(?:ember)?|décembre|diciembre",
]
_MONTH = rf"\b(?<name>{'|'.join(_MONTHS)})\b"
_DAY = r"(?<day>3[01]|[12]\d|0?[1-9])(?:st|nd|rd|th|er)?\b"
_YEAR = r"(?:\.?,? (?:de )?(?<year>(?:19|20)\d\d)\b)?"
_CURRENCIES = {
    "$": "usd|dollars?|美元",
    "€": "eur|euros?",
    "£": "gbp",
    "¥": "jpy|cny|yen|yuan|元|円|￥",
    "%": "per ?cent|％",
}
_NAMED_UNIT = rf"(?:{'|'.join(_CURRENCIES.values())})(?![a-z])"
_ADDRESS_END = r"[^\s<>\"'`\[\]（）。，、；！？」]"

_MENTION = regex.compile(
    rf"(?<urls>(?:https?://|\bwww\.){_ADDRESS_END}+)"
    r"|(?<emails>(?<![a-z0-9._%+-])[a-z0-9][a-z0-9._%+-]{0,63}@[a-z0-9-]+(?:\.[a-z0-9-]+)+)"
    rf"|(?<urls>(?<![a-z0-9.-])(?:[a-z0-9-]{{1,63}}\.){{1,5}}(?-i:com|org|net|io|gov|edu|co\.uk)\b(?:/{_ADDRESS_END}*)?)"
    r"|(?<!\d)(?<dates>(?<year>(?:19|20)\d\d)[-/.](?<month>\d\d?)[-/.](?<day>\d\d?)(?!\d)"
    r"|(?:(?<year>\d{4}) ?年 ?)?(?<month>\d\d?) ?月 ?(?<day>\d\d?) ?[日号]"
    r"|(?<either>[0-3]?\d)(?<mark>[-/.])(?<either>[0-3]?\d)\g<mark>(?<year>(?:19|20)\d\d|(?<=/)\d\d)(?!\d)"
    rf"|{_DAY}\.?[ -](?:of |de )?{_MONTH}{_YEAR}|{_MONTH}\.? (?:the )?{_DAY}{_YEAR})"
    r"|(?<![\d.])(?<time>(?<hour>[01]?\d|2[0-3])(?:(?:[:.](?<minute>[0-5]\d))? ?(?<half>[ap])\.?m\b"
    r"|:(?<minute>[0-5]\d)(?::\d\d)?(?!\d)))"
    r"|(?<![\d.,])(?<phone>(?:\+?\d{1,4}|\(\d{2,4}\))(?:[ -](?:\d{2,4}|\(\d{2,4}\))){2,5}(?![.,]?\d))"
    rf"|(?<amount>(?:(?<unit>\p{{Sc}}|\b(?:usd|eur|gbp|jpy|cny)) ?)?(?<number>{NUMBER})(?<scale>{SCALE})?"
    rf"(?: ?(?<unit>%|\p{{Sc}}(?! ?\d)|{_NAMED_UNIT}))?)",
    regex.IGNORECASE,
)
# List markers, labels such as "Step 2" and names such as B2B state no fact.
_NO_FACT = regex.compile(
    r"(?<=^[ \t#*]{0,12})\d\d?(?=[.):、](?!\d))"
    r"|(?<=\b(?:Step|Part|Section|Option|Chapter) )\d\d?\b|(?<=\b[A-Z]{1,3})\d",
    regex.MULTILINE | regex.IGNORECASE,
)
_WORD_AFTER_TENS = regex.compile(r"(?:(?<![a-z])([a-z]{3,5}ty)[- ])?([a-z]+|\p{Han})")
_SMALL_NUMBERS = "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen"
_NUMBER_WORDS = {
    **{word: value for value, word in enumerate(f"{_SMALL_NUMBERS} seventeen eighteen nineteen".split())},
    **{"twenty": 20, "thirty": 30, "forty": 40, "fifty": 50, "sixty": 60, "seventy": 70, "eighty": 80, "ninety": 90},
    **{"hundred": 100, "dozen": 12, "两": 2, **{word: value for value, word in enumerate("零一二三四五六七八九十")}},
}


@dataclass(frozen=True)
class Mention:
    kind: MentionKind
    text: str
    needs: frozenset[Hashable]
    """It is grounded when the sources give any one of these."""
    gives: frozenset[Hashable]
    """What it grounds, when it stands in a source."""
    parts: tuple["Mention", ...] = ()
    """What it may be instead: a row of separate numbers looks like a telephone number."""

    def is_in(self, known: frozenset[Hashable]) -> bool:
        return bool(self.needs & known) or (bool(self.parts) and all(part.is_in(known) for part in self.parts))


def mentions(text: str) -> Iterator[Mention]:
    """What a draft states."""
    return _mentions(text, skip={match.span() for match in _NO_FACT.finditer(text)})


def facts(source: str) -> frozenset[Hashable]:
    """Everything that a source can ground."""
    known = {key for mention in _mentions(source) for key in mention.gives}
    for tens, word in set(_WORD_AFTER_TENS.findall(source.lower())):
        values = [_NUMBER_WORDS[each] for each in (tens, word) if each in _NUMBER_WORDS]
        known |= {(value, unit) for value in (*values, sum(values)) for unit in ("", "any") if values}
    return frozenset(known)


def _mentions(text: str, skip: Container[tuple[int, int]] = ()) -> Iterator[Mention]:
    for match in _MENTION.finditer(text):
        if match.span() in skip:
            continue
        if match["urls"]:
            yield _url(match[0])
        elif match["emails"]:
            key = match[0].lower()
            yield Mention("emails", match[0], frozenset({key}), frozenset({key, key.partition("@")[2]}))
        elif match["dates"]:
            yield _date(match)
        elif match["time"]:
            yield _time(match)
        elif match["phone"]:
            yield _phone(match[0])
        else:
            yield _amount(match)


def _url(text: str) -> Mention:
    text = text.rstrip(".,;:!?*_”’")
    while text.endswith(")") and text.count(")") > text.count("("):
        text = text[:-1].rstrip(".,;:!?")
    host, _, path = regex.sub(r"(?i)^(?:https?://)?(?:www\.)?", "", text).partition("/")
    key = f"{host.lower()}/{unquote(path).partition('#')[0]}".rstrip("/")
    return Mention("urls", text, frozenset({key}), frozenset({key, key.partition("?")[0].rstrip("/"), host.lower()}))


def _date(match: regex.Match[str]) -> Mention:
    if either := [int(number) for number in match.captures("either")]:
        days = [(either[0], either[1]), (either[1], either[0])]
    elif name := match["name"]:
        month = next(n for n, pattern in enumerate(_MONTHS, 1) if regex.fullmatch(pattern, name, regex.IGNORECASE))
        days = [(month, int(match["day"]))]
    else:
        days = [(int(match["month"]), int(match["day"]))]
    year = int(match["year"]) + (2000 if len(match["year"]) == 2 else 0) if match["year"] else None
    # A source without a year grounds that day in any year.
    needs = {("date", *day, each) for day in days for each in ((year, "unstated") if year else ("any",))}
    gives = {("date", *day, each) for day in days for each in (year or "unstated", "any")}
    numbers = {(number, "any") for number in (year, *(day for _, day in days))}
    return Mention("dates", match[0], frozenset(needs), frozenset(gives | numbers))


def _time(match: regex.Match[str]) -> Mention:
    hour, minute = int(match["hour"]), int(match["minute"] or 0)
    if half := match["half"]:
        hours = {hour % 12 + (12 if half.lower() == "p" else 0)}
    else:
        hours = {hour} if hour > 12 or match["hour"].startswith("0") else {hour % 12, hour % 12 + 12}
    keys = frozenset(("time", each, minute) for each in hours)
    return Mention("dates", match[0], keys, keys | {(hour, "any")})


def _phone(text: str) -> Mention:
    parts = tuple(part for group in regex.findall(r"\d+", text) for part in _mentions(group))
    digits = regex.sub(r"\D", "", text)
    # With or without the country code.
    whole = {(int(digits[start:]), "any") for start in range(4 if text.startswith("+") else 1)}
    return Mention("numbers", text, frozenset(whole), frozenset(whole).union(*(part.gives for part in parts)), parts)


def _amount(match: regex.Match[str]) -> Mention:
    unit = (match["unit"] or "").lower()
    unit = unit and next((sign for sign, names in _CURRENCIES.items() if regex.fullmatch(names, unit)), unit)
    scale = SCALES[match["scale"].strip().lower()] if match["scale"] else 1
    # "1.234" is a thousand and more only where the euro suggests it; else 1.234 would ground 1234.
    values = readings(match["number"]) if unit == "€" else {Fraction(read_number(match["number"]))}
    values = {value * scale for value in values}
    needs = {(value, each) for value in values for each in ((unit, "") if unit else ("any",))}
    gives = {(value, each) for value in values for each in (unit, "any")}
    if unit == "%":
        needs |= {(value / 100, "") for value in values if value % 100}
    return Mention("numbers", match[0], frozenset(needs), frozenset(gives))
