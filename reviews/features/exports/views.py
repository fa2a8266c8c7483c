"""The download of the Items page's current filter."""

from django.db.models import QuerySet
from django.http.response import HttpResponseBase
from django.shortcuts import render
from django.utils import timezone
from django.views.decorators.http import require_safe

from reviews.core.errors import Invalid
from reviews.models import Item, Role
from reviews.models.imports import Import
from reviews.web.access import MemberRequest, requires
from reviews.web.downloads import download
from reviews.web.item_filter import ItemFilter

from . import training
from .formats import FORMATS

RECENT_IMPORTS = 5


@requires(Role.VIEWER)
@require_safe
def item_export(request: MemberRequest) -> HttpResponseBase:
    """With `format` the file, and without it the choice of formats."""
    item_filter = ItemFilter(request.member, request.GET)
    try:
        items = item_filter.items()
        if name := request.GET.get("format"):
            return _download(items, name)
    except Invalid as refusal:
        return render(request, "exports/choose.html", {"problem": str(refusal)}, status=422)
    given = {name: value for name, value in item_filter.given().items() if name != "view"}
    context = {
        "formats": FORMATS,
        "query": item_filter.query(),
        "filters": [(item_filter[name].label, _shown(item_filter, name, value)) for name, value in given.items()],
        "count": items.count(),
        "approved": training.approved_by_people(items).count(),
        "recent": Import.objects.seen_by(request.member).recent(RECENT_IMPORTS),
    }
    return render(request, "exports/choose.html", context)


def _download(items: QuerySet[Item], name: str) -> HttpResponseBase:
    if name not in FORMATS:
        raise Invalid(f"Choose one of: {', '.join(FORMATS)}.", field="format")
    chosen = FORMATS[name]
    return download(chosen.write(items), f"redraft-{timezone.localdate()}-{chosen.file_name}", chosen.media_type)


def _shown(item_filter: ItemFilter, name: str, value: object) -> str:
    label = str(dict(getattr(item_filter.fields[name], "choices", ())).get(value, value))
    return label.replace("_", " ").capitalize() if name == "state" else label
