"""A slug for an entry that was given only a name."""

from collections.abc import Iterable
from itertools import count

from django.utils.text import slugify

LONGEST_STEM = 58
"""It leaves room for a number within a slug's 64 characters."""


def free_slug(name: str, taken: Iterable[str], *, default: str) -> str:
    stem = slugify(name)[:LONGEST_STEM].strip("-_") or default
    slugs = (f"{stem}-{number}" if number > 1 else stem for number in count(1))
    in_use = set(taken)
    return next(slug for slug in slugs if slug not in in_use)
