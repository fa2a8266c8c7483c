"""Highlighted code and JSON."""

from collections.abc import Iterator
from functools import lru_cache
from pathlib import PurePosixPath

from pygments import token
from pygments.lexer import Lexer
from pygments.lexers import get_lexer_by_name
from pygments.util import ClassNotFound

from .pieces import Piece, plain

LONGEST = 50_000
"""Longer text is shown without colours, which take about a second for each 200,000 characters."""

_STYLES = (
    (token.Comment, "tok-comment"),
    (token.Keyword, "tok-keyword"),
    (token.Name.Tag, "tok-keyword"),
    (token.String, "tok-string"),
    (token.Number, "tok-number"),
    (token.Name.Function, "tok-name"),
    (token.Name.Class, "tok-name"),
)


def coloured(text: str, language: str) -> list[Piece]:
    lexer = _lexer(language.lower()) if len(text) <= LONGEST else None
    if lexer is None:
        return [Piece(text)]
    pieces = [
        Piece(value, next((css for family, css in _STYLES if kind in family), ""))
        for _, kind, value in lexer.get_tokens_unprocessed(text)
    ]
    # Some lexers drop or rewrite what they do not understand.
    return pieces if plain(pieces) == text else [Piece(text)]


def language_of(filename: str) -> str:
    return PurePosixPath(filename).suffix.removeprefix(".")


def json_pieces(text: str) -> list[Piece]:
    """One-line JSON is indented. It is never parsed and written again, which would hide a repeated key."""
    pieces = coloured(text, "json")
    return pieces if "\n" in text.strip() else list(_indented(pieces))


def _indented(pieces: list[Piece]) -> Iterator[Piece]:
    depth, breaks = 0, False
    for piece in pieces:
        is_punctuation = not piece.css and set(piece.text) <= set("{}[],:")
        for part in map(Piece, piece.text) if is_punctuation else [piece]:
            if breaks and part.text.isspace():
                yield Piece(part.text, html="<wbr>")
                continue
            closes = part.text in ("}", "]")
            depth -= closes
            if breaks != closes:
                yield Piece(html="\n" + "  " * min(depth, 20))
            yield part
            depth += part.text in ("{", "[")
            breaks = part.text in ("{", "[", ",")


@lru_cache(maxsize=64)
def _lexer(language: str) -> Lexer | None:
    try:
        return get_lexer_by_name(language)
    except ClassNotFound:
        return None
