"""Filters that show stored text and JSON to a person."""

import json
from typing import Any
from urllib.parse import urlsplit

from django import template
from django.utils.html import format_html, format_html_join
from django.utils.safestring import SafeString

from reviews.core.text import unseen

register = template.Library()


@register.filter
def revealed(text: object) -> SafeString:
    return unseen.reveal(str(text))


@register.filter
def as_json(value: Any) -> str:
    """For a data attribute."""
    return json.dumps(value, ensure_ascii=False)


@register.filter
def readable(value: Any) -> SafeString:
    """A JSON value as names and values, lists and text."""
    if isinstance(value, dict) and any(isinstance(each, str) and "\n" in each for each in value.values()):
        parts = ((revealed(name), readable(each)) for name, each in value.items())
        stacked = format_html_join("", '<p class="label">{}</p><div class="sunken">{}</div>', parts)
        return format_html('<div class="stack tight">{}</div>', stacked)
    if isinstance(value, dict) and value:
        rows = ((revealed(name), readable(each)) for name, each in value.items())
        return format_html('<dl class="facts">{}</dl>', format_html_join("", "<dt>{}</dt><dd>{}</dd>", rows))
    if isinstance(value, list) and value:
        return format_html("<ul>{}</ul>", format_html_join("", "<li>{}</li>", ((readable(each),) for each in value)))
    text = value if isinstance(value, str) else json.dumps(value)
    is_indented = "\n    " in text or "\n\t" in text
    return format_html('<div class="{}">{}</div>', "text mono small" if is_indented else "text", revealed(text))


@register.filter
def host(url: str) -> str:
    """The rest of a receiver's address can be a secret."""
    return urlsplit(url).hostname or ""
