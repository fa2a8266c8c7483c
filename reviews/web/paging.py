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


def page_of(rows: QuerySet[Any, Any], among: QuerySet[Any], parameters: Mapping[str, Any]) -> Page:
    """The page of `rows`, ordered by id, that `after` or `before` names by the public id of one of `among`."""
    backwards = bool(parameters.get("before"))
    name = "before" if backwards else "after"
    cursor = parameters.get(name, "")
    wanted = rows.reverse() if backwards else rows
    if cursor:
        edge = among.filter(public_id=cursor).values_list("id", flat=True).first() if cursor.isalnum() else None
        if edge is None:
            raise Invalid("This page of the list no longer exists.", field=name)
        descending = (rows.query.order_by == ("-id",)) != backwards
        wanted = wanted.filter(id__lt=edge) if descending else wanted.filter(id__gt=edge)
    found = list(wanted[: SIZE + 1])
    more, found = len(found) > SIZE, found[:SIZE]
    if backwards:
        # Going back to the start gives a whole first page, however many rows have come or gone.
        return Page(found[::-1], found[-1].public_id, found[0].public_id) if more else page_of(rows, among, {})
    first = found[0].public_id if found else cursor
    return Page(found, first if cursor else "", found[-1].public_id if more else "")
