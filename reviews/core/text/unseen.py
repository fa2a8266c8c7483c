"""Characters that a browser draws as nothing, or that reorder the text around them."""

import unicodedata
from html import escape

import regex
from django.utils.safestring import SafeString, mark_safe

_JOINING = (
    r"[\p{Arabic}\p{Syriac}\p{Devanagari}\p{Bengali}\p{Gurmukhi}\p{Gujarati}\p{Oriya}\p{Tamil}\p{Telugu}"
    r"\p{Kannada}\p{Malayalam}\p{Sinhala}]"
)
# One joiner or selector in these places is spelling: it shapes an emoji or a word, and so is seen.
_SPELLING = (
    r"(?<=\p{Extended_Pictographic}[\ufe0f\p{Emoji_Modifier}]?)\u200d(?=\p{Extended_Pictographic})"
    r"|(?<=\p{Extended_Pictographic})[\ufe0e\ufe0f]|(?<=[0-9#*])\ufe0f(?=\u20e3)"
    rf"|(?<={_JOINING}\p{{M}}?)[\u200c\u200d](?={_JOINING})|\r(?=\n)"
)
# England, Scotland and Wales: a black flag, the region in tag letters, and an end tag. Other tags are drawn as nothing.
_REGIONS = "|".join("".join(chr(0xE0000 + ord(letter)) for letter in code) for code in ("gbeng", "gbsct", "gbwls"))
_IN_FLAG = rf"(?<=(?=\U0001f3f4(?:{_REGIONS})\U000e007f)\U0001f3f4[\U000e0061-\U000e007a]{{0,5}})"
_BLANK = r"[[\p{Cc}\p{Default_Ignorable_Code_Point}\p{Co}\u2028\u2029\u2800\ufff9-\ufffc]--[\n\t]]"
_UNSEEN = regex.compile(rf"(?V1){_BLANK}(?<!(?={_SPELLING}|{_IN_FLAG})(?s:.))")


def count(*texts: str) -> int:
    return sum(len(_UNSEEN.findall(text)) for text in texts)


def remove(text: str) -> str:
    return _UNSEEN.sub("", text)


def reveal(text: str) -> SafeString:
    """Escape text for HTML, with a labelled box in place of each such character."""
    return mark_safe(_UNSEEN.sub(_box, escape(text)))


def _box(match: regex.Match[str]) -> str:
    code = f"U+{ord(match[0]):04X}"
    name = unicodedata.name(match[0], "invisible character").capitalize()
    return f'<span class="unseen" data-code="{code}" role="img" aria-label="{name}" title="{name}"></span>'
