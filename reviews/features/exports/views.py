"""The download of the Items page's current filter."""

from collections.abc import Iterable, Iterator
from itertools import chain

from django.http import StreamingHttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import render
from django.utils import timezone
from django.utils.http import content_disposition_header
from django.views.decorators.http import require_safe

from reviews.core.errors import Invalid
from reviews.engine.steps.connections import release_connection
from reviews.models import Role
from reviews.web.access import MemberRequest, requires
from reviews.web.item_filter import ItemFilter

from . import training
from .formats import FORMATS

CHUNK_CHARACTERS = 64_000


@requires(Role.VIEWER)
@require_safe
def item_export(request: MemberRequest) -> HttpResponseBase:
    """With `format` the file, and without it the choice of formats."""
    selection, name = ItemFilter(request.member, request.GET), request.GET.get("format")
    try:
        items = selection.items()
        if name and name not in FORMATS:
            raise Invalid(f"Choose one of: {', '.join(FORMATS)}.", field="format")
    except Invalid as refusal:
        return render(request, "exports/choose.html", {"problem": str(refusal)}, status=422)
    if not name:
        counts = {"count": items.count(), "approved": training.sources(items).count()}
        filters = {selection[key].label: _shown(selection, key, value) for key, value in selection.given().items()}
        context = {"formats": FORMATS, "query": selection.query(), "filters": filters.items(), **counts}
        return render(request, "exports/choose.html", context)
    chosen = FORMATS[name]
    # Without the mark, Excel reads UTF-8 in the computer's own code page.
    lines = chain(["\ufeff"] if name == "csv" else [], chosen.lines(items))
    file_name = f"redraft-{timezone.localdate()}-{chosen.file_name}"
    return StreamingHttpResponse(
        _chunks(lines),
        content_type=f"{chosen.media_type}; charset=utf-8",
        headers={"Content-Disposition": content_disposition_header(True, file_name) or ""},
    )


def _shown(selection: ItemFilter, name: str, value: object) -> str:
    label = str(dict(getattr(selection.fields[name], "choices", ())).get(value, value))
    return label.replace("_", " ").capitalize() if name == "state" else label


def _chunks(lines: Iterable[str]) -> Iterator[str]:
    chunk = ""
    for line in lines:
        chunk += line
        if len(chunk) >= CHUNK_CHARACTERS:
            # A slow download must not keep a connection from the pool.
            release_connection()
            yield chunk
            chunk = ""
    yield chunk
