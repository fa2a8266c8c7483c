"""Filters that show stored text and JSON to a person."""

import json
from collections.abc import Mapping
from typing import Any
from urllib.parse import urlsplit

from django import template
from django.utils.safestring import SafeString

from agents.fields import FieldSpec
from reviews.core.text import drafts, unseen
from reviews.core.text.readable import readable
from reviews.models import Item

register = template.Library()
register.filter(readable)


@register.filter
def revealed(text: object) -> SafeString:
    return unseen.reveal(str(text))


@register.filter
def as_json(value: Any) -> str:
    """For a data attribute."""
    return json.dumps(value, ensure_ascii=False)


@register.filter
def host(url: str) -> str:
    """The rest of a receiver's address can be a secret."""
    return urlsplit(url).hostname or ""


@register.filter
def field_title(name: str, item: Item) -> SafeString:
    return revealed((item.spec.shape.field(name) or FieldSpec.like(name, "")).title)


@register.filter
def said(form: Mapping[str, str], name: str) -> str:
    """What a refused form held in one of its boxes for other people."""
    return form.get(f"say_{name}", "")


@register.filter
def markdown(text: str) -> SafeString:
    return drafts.render(text, "markdown")
