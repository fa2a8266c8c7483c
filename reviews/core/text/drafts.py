"""A draft in its pipeline's format, with findings highlighted."""

import json
import re
from collections.abc import Iterator, Sequence
from typing import Any

from django.utils.html import format_html_join
from django.utils.safestring import SafeString, mark_safe

from agents.fields import FieldSpec, Shape, text_of
from agents.passages import SOURCE
from agents.transcript import Content

from . import code, markdown, unseen
from .pieces import Highlight, Piece, paint

_GAP = re.compile(r"(\r?\n(?:[^\S\r\n]*\r?\n)+)")
_FENCED = re.compile(r"^ {0,3}(```|~~~)", re.MULTILINE)


def render(text: str, format: str, *, language: str = "", highlights: Sequence[Highlight] = ()) -> SafeString:
    highlights = [each._replace(quotes=[*each.quotes, *sorted(_as_in_json(each.quotes))]) for each in highlights]
    # The parser trims some invisible characters, so a draft that has any is shown as its source.
    if format == "markdown" and not unseen.count(text) and (pieces := markdown.formatted(text)):
        spelt = [each._replace(quotes=[*each.quotes, *map(markdown.unformatted, each.quotes)]) for each in highlights]
        return paint(pieces, spelt)
    if format in SOURCE:
        body = code.json_pieces(text) if format == "json" else list(_code(text, language))
        return paint([Piece(html='<pre class="source" dir="ltr">\n'), *body, Piece(html="</pre>")], highlights)
    return paint(list(_paragraphs(text)), highlights)


def render_value(field: FieldSpec, value: Any, highlights: Sequence[Highlight] = ()) -> SafeString:
    """One of a draft's fields, as the finished thing would read."""
    if value is None or value == [] or value == "":
        return mark_safe('<p class="muted" data-aside>Empty</p>')
    if isinstance(value, bool):
        return render("Yes" if value else "No", "text")
    if field.type == "list" and field.has_type(value):
        entries = (each for entry in value for each in (Piece(html="<li>"), Piece(entry), Piece("\n", html="</li>")))
        return paint([Piece(html='<ul class="text">'), *entries, Piece(html="</ul>")], highlights)
    if isinstance(value, dict | list):
        return render(json.dumps(value, ensure_ascii=False, indent=2), "json", highlights=highlights)
    return render(text_of(value), "markdown" if field.type == "markdown" else "text", highlights=highlights)


def render_whole(draft: Content, shape: Shape, *, language: str = "") -> SafeString:
    """For reading only: the text, or each field under its label."""
    if (values := draft.fields) is None:
        return render(draft.text, shape.format, language=language)
    fields = (
        (unseen.reveal(each.title), render_value(each, values.get(each.name))) for each in shape.of(values).fields
    )
    return format_html_join("", '<div><p class="label">{}</p>{}</div>', fields)


def _as_in_json(quotes: Sequence[str]) -> set[str]:
    """Critics quote decoded values, and JSON is shown with its escapes."""
    escaped = {json.dumps(quote, ensure_ascii=ascii_only)[1:-1] for quote in quotes for ascii_only in (False, True)}
    return escaped.difference(quotes)


def _code(text: str, language: str) -> Iterator[Piece]:
    """Models often fence their code. The fences are delivered too, so they stay, but are not read as code."""
    lines = text.splitlines(keepends=True)
    fences = [index for index, line in enumerate(lines) if _FENCED.match(line)]
    if len(fences) != 2:
        yield from code.coloured(text, language)
        return
    first, last = fences[0] + 1, fences[1]
    yield Piece("".join(lines[:first]))
    yield from code.coloured("".join(lines[first:last]), language or lines[first - 1].strip("`~ \r\n"))
    yield Piece("".join(lines[last:]))


def _paragraphs(text: str) -> Iterator[Piece]:
    yield Piece(html='<p class="text">')
    for index, part in enumerate(_GAP.split(text)):
        if index % 2 == 0 or unseen.count(part):
            yield Piece(part)
            continue
        # A long gap could push the rest out of sight, so it is named and not drawn.
        blank = part.count("\n") - 1
        label = f'<p><span class="unseen" data-code="{blank} blank lines"></span></p>' if blank > 2 else ""
        yield Piece(part, html=f'</p>{label}<p class="text">')
    yield Piece(html="</p>")
