"""Keyset paging: a page starts at a row, so it costs the same anywhere and new rows shift nothing."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from django.db.models import QuerySet

from reviews.core.errors import Invalid

SIZE = 50


class Page(NamedTuple):
    rows: list[Any]
    before: str
    """The cursor of the previous page; empty on the first."""
    after: str
    """The cursor of the next page; empty on the last."""


def page_of(rows: QuerySet[Any, Any], among: QuerySet[Any], parameters: Mapping[str, Any]) -> Page:
    """One page of `rows`, which are ordered by id.

    The parameter `after` or `before` is the cursor: a row's public id. It is looked up in `among`, the unfiltered rows,
    because that row may have stopped matching the filter since the link was made.
    """
    backwards = bool(parameters.get("before"))
    parameter = "before" if backwards else "after"
    cursor = parameters.get(parameter, "")
    wanted = rows.reverse() if backwards else rows
    if cursor:
        cursor_id = among.filter(public_id=cursor).values_list("id", flat=True).first() if cursor.isalnum() else None
        if cursor_id is None:
            raise Invalid("This page of the list no longer exists.", field=parameter)
        newest_first = rows.query.order_by == ("-id",)
        descending = newest_first != backwards
        wanted = wanted.filter(id__lt=cursor_id) if descending else wanted.filter(id__gt=cursor_id)

    found = list(wanted[: SIZE + 1])
    has_more = len(found) > SIZE
    found = found[:SIZE]
    if backwards:
        if not has_more:
            # Going back to the start gives a whole first page, however many rows have come or gone.
            return page_of(rows, among, {})
        found.reverse()
        return Page(found, before=found[0].public_id, after=found[-1].public_id)
    first = found[0].public_id if found else cursor
    return Page(found, before=first if cursor else "", after=found[-1].public_id if has_more else "")
