"""Many rows in little memory."""

from collections.abc import Iterator

from django.db.models import QuerySet

from reviews.models import Item

PAGE = 200


def each(items: QuerySet[Item]) -> Iterator[Item]:
    """`items` are ordered by id, either way. No cursor stays open, so a slow download holds nothing up."""
    beyond = "pk__lt" if items.query.order_by == ("-id",) else "pk__gt"
    page = list(items[:PAGE])
    while page:
        yield from page
        page = list(items.filter(**{beyond: page[-1].pk})[:PAGE]) if len(page) == PAGE else []
