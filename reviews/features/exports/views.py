"""The download of the Items page's current filter."""

from django.http.response import HttpResponseBase
from django.shortcuts import render
from django.utils import timezone
from django.views.decorators.http import require_safe

from reviews.core.errors import Invalid
from reviews.models import Role
from reviews.web.access import MemberRequest, requires
from reviews.web.downloads import download
from reviews.web.item_filter import ItemFilter

from . import training
from .formats import FORMATS


@requires(Role.VIEWER)
@require_safe
def item_export(request: MemberRequest) -> HttpResponseBase:
    """With `format` the file, and without it the choice of formats."""
    selection, name = ItemFilter(request.member, request.GET), request.GET.get("format")
    try:
        items = selection.items()
        if name and name not in FORMATS:
            raise Invalid(f"Choose one of: {', '.join(FORMATS)}.", field="format")
        if name:
            chosen = FORMATS[name]
            return download(
                chosen.write(items), f"redraft-{timezone.localdate()}-{chosen.file_name}", chosen.media_type
            )
    except Invalid as refusal:
        return render(request, "exports/choose.html", {"problem": str(refusal)}, status=422)
    counts = {"count": items.count(), "approved": training.sources(items).count()}
    given = {key: value for key, value in selection.given().items() if key != "view"}
    filters = {selection[key].label: _shown(selection, key, value) for key, value in given.items()}
    context = {"formats": FORMATS, "query": selection.query(), "filters": filters.items(), **counts}
    return render(request, "exports/choose.html", context)


def _shown(selection: ItemFilter, name: str, value: object) -> str:
    label = str(dict(getattr(selection.fields[name], "choices", ())).get(value, value))
    return label.replace("_", " ").capitalize() if name == "state" else label
