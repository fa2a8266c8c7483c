"""A draft as its reader meets it: JSON's values decoded, and Markdown without its marks."""

import html
import json
import re
from collections.abc import Iterable, Iterator
from decimal import Decimal
from functools import cached_property, lru_cache
from typing import Any, Literal, NamedTuple

from markdown_it import MarkdownIt
from markdown_it.token import Token

Format = Literal["markdown", "text", "json", "code"]

_FENCED = re.compile(r"```(?:json)?(.*)```", re.DOTALL | re.IGNORECASE)
_FIELD_NAME = re.compile(r"(?:[^\W\d]|[$@])[\w-]*")
_INLINE_MARK = re.compile(r"[*_`~\[\\&<]|^ *>", re.MULTILINE)
_ZERO_WIDTH = re.compile("[\u00ad\u200b\u2060\ufeff]")
_TAG = re.compile(r"<[A-Za-z/!][^<>]*>")
_ADDRESS_IN_TAG = re.compile(r"""(?:href|src)\s*=\s*["']?([^\s"'>]+)""", re.IGNORECASE)
# The parser replaces NUL in its input, so NUL can stand for a mark of emphasis in its output.
_EMPHASIS = "\0"
_EMPHASIS_BETWEEN_DIGITS = re.compile(r"(?<=\d)\0+(?=\d)")

_markdown = MarkdownIt("commonmark", {"maxNesting": 100}).enable(["table", "strikethrough"])


class Reading:
    """A draft that is a JSON object or list is read as one in every format but `code`."""

    def __init__(self, source: str, format: Format) -> None:
        self.source = source
        self.format = format
        self._json = None if format == "code" else _decode(source, allow_string=format == "json")
        self._is_markdown = format == "markdown" and self._json is None

    @property
    def values(self) -> list[str]:
        """Each JSON value, or else the whole draft, with any Markdown marks."""
        return [self.source] if self._json is None else self._json.values

    @cached_property
    def parts(self) -> list[str]:
        """What the reader sees. No phrase runs from one part into the next."""
        return [self._page.text] if self._is_markdown else self.values

    @cached_property
    def text(self) -> str:
        return "\n\n".join(self.parts)

    @property
    def statements(self) -> str:
        """The text, and what else can state a fact, such as the address behind a link."""
        return "\n\n".join([self.text, *self._page.asides]) if self._is_markdown else self.text

    def views(self, sought: str = "") -> list[list[str]]:
        """The forms in which to look for a phrase or pattern, which may itself be about marks or a JSON key."""
        views = [self._unmarked]
        if self.values != self._unmarked:
            views.append(self.values)
        if self._json and not self._json.keys.isdisjoint(sought.replace("\\", "").split('"')[1:-1]):
            views.append([self.source])
        return views

    @cached_property
    def _page(self) -> "_Page":
        return _render(self.source)

    @cached_property
    def _unmarked(self) -> list[str]:
        """Models write Markdown in plain text too, and a reader takes "**money** back" for two words there as well."""
        parts = self.parts
        if not self._is_markdown and self.format != "code":
            parts = [_render(part).text if _INLINE_MARK.search(part) else part for part in parts]
        return [_ZERO_WIDTH.sub("", part) for part in parts]


@lru_cache(maxsize=8)
def read(source: str, format: Format = "text") -> Reading:
    """Cached, since every rule asks about the same draft."""
    return Reading(source, format)


class _Json(NamedTuple):
    values: list[str]
    keys: set[str]


def _decode(source: str, *, allow_string: bool) -> _Json | None:
    text = source.strip()
    fenced = _FENCED.fullmatch(text)
    if fenced:
        text = fenced[1].strip()
    if not text.startswith(("{", "[", '"') if allow_string else ("{", "[")):
        return None
    keys: set[str] = set()

    def entries(pairs: list[tuple[str, Any]]) -> list[Any]:
        # As pairs, so that a repeated key hides no value. A key such as a date or a sentence is content too.
        keys.update(key for key, _ in pairs)
        return [value if _FIELD_NAME.fullmatch(key) else [key, value] for key, value in pairs]

    try:
        value = json.loads(text, object_pairs_hook=entries, parse_int=str, parse_float=_in_digits, strict=False)
        return _Json(list(_strings(value)), keys)
    except (ValueError, RecursionError):
        return None


def _in_digits(number: str) -> str:
    """1.5e3 as 1500. A huge exponent stays, since its digits would fill the memory."""
    exponent = number.lower().partition("e")[2]
    return f"{Decimal(number):f}" if 0 < len(exponent.lstrip("+-")) <= 2 else number


def _strings(value: Any) -> Iterator[str]:
    if isinstance(value, list):
        for each in value:
            yield from _strings(each)
    elif isinstance(value, str):
        yield value


class _Page(NamedTuple):
    text: str
    asides: list[str]
    """Links' addresses and titles, and the numbers of list items."""


def _render(source: str) -> _Page:
    tokens = _markdown.parse(source)
    text = "".join(_words(tokens))
    # 2*3*4 is a product, though Markdown takes it for emphasis.
    text = _EMPHASIS_BETWEEN_DIGITS.sub("*", text).replace(_EMPHASIS, "")
    return _Page(text.strip(), list(_asides(tokens)))


def _words(tokens: Iterable[Token]) -> Iterator[str]:
    for token in tokens:
        match token.type:
            case "inline" | "image":
                yield from _words(token.children or ())
            case "text" | "text_special" | "code_inline":
                yield token.content
            case "fence" | "code_block":
                yield f"{token.content}\n"
            case "html_block":
                yield f"{html.unescape(_TAG.sub(' ', token.content))}\n"
            case "html_inline" if token.content.lower().startswith("<br"):
                yield "\n"
            case "em_open" | "em_close" | "strong_open" | "strong_close":
                yield _EMPHASIS
            case "th_close" | "td_close":
                yield "\t"
            case "softbreak" | "hardbreak" | "tr_close" | "bullet_list_close" | "ordered_list_close" | "table_close":
                yield "\n"
            case "paragraph_close" | "heading_close":
                # The items of a list without empty lines make one paragraph.
                yield "\n" if token.hidden else "\n\n"


def _asides(tokens: Iterable[Token]) -> Iterator[str]:
    for token in tokens:
        yield from _asides(token.children or ())
        if token.type in ("link_open", "image"):
            yield from (_markdown.normalizeLinkText(str(value)) for value in token.attrs.values())
        elif token.type in ("html_inline", "html_block"):
            yield from map(html.unescape, _ADDRESS_IN_TAG.findall(token.content))
        elif token.type == "list_item_open" and token.info:
            yield f"{token.info}."


def is_json(text: str) -> bool:
    try:
        json.loads(text)
    except (ValueError, RecursionError):
        return False
    return True
