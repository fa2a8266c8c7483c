"""Finding text alike on SQLite and PostgreSQL, in any script and letter case."""

import re

from django.db.models import Q

from reviews.models import Item
from reviews.models.search import folded

MAX_TERMS = 10

_TERM = re.compile(r'["“]([^"”]+)["”]|(\S+)')
_ID = re.compile(r"[a-z2-7]{24}")


def matching(query: str) -> Q:
    """Items that hold every word and "quoted phrase" in their inputs, metadata, external id or shown draft."""
    return Q(*map(_holding, terms(query)))


def terms(query: str) -> list[str]:
    return [phrase or word for phrase, word in _TERM.findall(query)]


def _holding(term: str) -> Q:
    in_text = Q(search__text__contains=folded(term))
    if not _ID.fullmatch(term):
        return in_text
    # A union, since "this id or that text" could use neither index.
    return Q(pk__in=Item.objects.filter(public_id=term).values("pk").union(Item.objects.filter(in_text).values("pk")))
