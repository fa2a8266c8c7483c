"""Markdown that hides nothing: HTML, entities and link definitions stay text, and targets are written out."""

from collections import Counter
from collections.abc import Iterator, Sequence
from html import escape

from markdown_it import MarkdownIt
from markdown_it.token import Token

from . import code
from .pieces import Piece, plain

LONGEST = 200_000


class _Parser(MarkdownIt):
    def normalizeLink(self, url: str) -> str:
        return url

    def validateLink(self, url: str) -> bool:
        return True


_parser = _Parser("js-default").disable(["reference", "entity", "autolink"])


def formatted(text: str) -> list[Piece] | None:
    """None when formatting would leave out any letter or digit, as it does with a table row's extra cells."""
    if len(text) > LONGEST:
        return None
    tokens = _parser.parse(text)
    pieces = list(_pieces(tokens))
    numbers = "".join(token.info for token in tokens if token.type == "list_item_open")
    lost = Counter(text) - Counter(plain(pieces) + numbers)
    return None if any(character.isalnum() for character in lost) else pieces


def unformatted(quote: str) -> str:
    """A quoted passage as it reads once formatted."""
    return plain(list(_pieces(_parser.parse(quote[:LONGEST]))))


def _pieces(tokens: Sequence[Token]) -> Iterator[Piece]:
    link = None
    for token in tokens:
        match token.type:
            case "inline":
                yield from _pieces(token.children or ())
            case "text" | "text_special":
                yield Piece(token.content)
            case "softbreak" | "hardbreak":
                yield Piece("\n", html="<br>")
            case "code_inline":
                yield from (Piece(html="<code>"), Piece(token.content), Piece(html="</code>"))
            case "fence" | "code_block":
                yield from _code_block(token)
            case "link_open":
                link = token
                yield Piece(html="<u>")
            case "link_close":
                assert link
                yield Piece(html="</u>")
                yield from _target(link, "href")
            case "image":
                yield Piece(html='<span class="tag">Image</span> ')
                yield Piece(token.content)
                yield from _target(token, "src")
            case _ if not token.hidden:
                yield _tag(token)


def _tag(token: Token) -> Piece:
    # The page has its own h1 and h2.
    name = f"h{min(int(token.tag[1]) + 2, 6)}" if token.type.startswith("heading") else token.tag
    if token.nesting < 0:
        return Piece("\n" if token.block else "", html=f"</{name}>")
    attributes = ' dir="auto"' if token.block and name not in ("li", "tr", "thead", "tbody") else ""
    if token.type == "list_item_open" and token.info:
        attributes += f' value="{int(token.info)}"'
    return Piece(html=f"<{name}{attributes}>")


def _code_block(token: Token) -> Iterator[Piece]:
    yield Piece(html='<pre class="code" dir="ltr">')
    if info := token.info.strip():
        yield Piece(f"{info}\n", "label")
    yield from code.coloured(token.content, info.partition(" ")[0])
    yield Piece(html="</pre>")


def _target(token: Token, attribute: str) -> Iterator[Piece]:
    url, title = str(token.attrs[attribute]), token.attrs.get("title")
    opens = url.startswith(("https://", "http://"))
    yield Piece(html=' <span class="target" dir="ltr">')
    if opens:
        yield Piece(html=f'<a href="{escape(url)}" target="_blank" rel="noopener noreferrer">')
    yield Piece(url)
    if opens:
        yield Piece(html="</a>")
    if title:
        yield Piece(f" “{title}”")
    yield Piece(html="</span>")
