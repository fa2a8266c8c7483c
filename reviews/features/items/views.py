"""The Items page."""

from typing import Any

from django.contrib import messages
from django.db.models import Max
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils import timezone
from django.views.decorators.http import require_POST, require_safe
from django_htmx.http import replace_url

from reviews.core.errors import Invalid
from reviews.models import Decision, Role, State
from reviews.web.access import MemberRequest, requires
from reviews.web.item_filter import ItemFilter
from reviews.web.paging import Page, page_of

from . import bulk, rows, table
from .forms import BulkForm

OUTCOME_KEY = "bulk_outcome"
TABS = {
    "": "All",
    "in_review": "In review",
    "working": "Drafting",
    "awaiting_revision": "Awaiting revision",
    "failed": "Failed",
    "approved": "Approved",
    "declined": "Declined",
    "cancelled": "Cancelled",
}


@requires(Role.VIEWER)
@require_safe
def items(request: MemberRequest) -> HttpResponse:
    item_filter = ItemFilter(request.member, request.GET)
    context: dict[str, Any] = {"filter": item_filter, "query": item_filter.query()}
    try:
        page, tabs = _page_and_tabs(request, item_filter)
    except Invalid as refusal:
        return render(request, "items/list.html", context | {"refusal": refusal}, status=422)
    context |= {
        "page": page,
        "tabs": tabs,
        "rows": rows.rows(page.rows, item_filter),
        "here": item_filter.query(after=request.GET.get("after"), before=request.GET.get("before")),
        "fingerprint": rows.fingerprint(page.rows),
        "more_filters": bool(item_filter.given().keys() & {"stage", "mark", "since", "until", "order"}),
        "outcome": None if request.htmx else _outcome(request.session.pop(OUTCOME_KEY, None)),
    }
    context["views"] = {"list": item_filter.query(view=""), "table": item_filter.query(view="table")}
    if "view" in item_filter.given():
        context["table"] = table.table(page.rows, context["rows"])
    response = render(request, "items/list.html", context)
    return replace_url(response, _list_url(context["here"])) if request.htmx else response


@requires(Role.VIEWER)
@require_safe
def item_counts(request: MemberRequest) -> HttpResponse:
    """Polled by the page. It replaces the counts and one notice, never a row, so a selection is not lost."""
    try:
        page, tabs = _page_and_tabs(request, ItemFilter(request.member, request.GET))
    except Invalid:
        return HttpResponse(status=204)
    changed = rows.fingerprint(page.rows) != request.GET.get("seen")
    return render(request, "items/counts.html", {"tabs": tabs, "changed": changed})


@requires(Role.SUBMITTER)
@require_POST
def item_bulk(request: MemberRequest) -> HttpResponse:
    form = BulkForm(request.member, request.POST)
    if form.is_valid():
        action = form.cleaned_data["action"]
        results = bulk.apply(request.member, action, form.cleaned_data["selected"], to=form.cleaned_data["to"])
        request.session[OUTCOME_KEY] = {"verb": bulk.ACTIONS[action], "results": results}
    else:
        first_error = next(iter(form.errors.values()))[0]
        messages.error(request, f"Nothing was changed. {first_error}")
    return redirect(_list_url(request.GET.urlencode()))


@requires(Role.REVIEWER)
@require_POST
def item_bulk_undo(request: MemberRequest) -> HttpResponse:
    decisions = [value for value in request.POST.getlist("decision")[: bulk.LIMIT] if value.isalnum()]
    if results := bulk.undo(request.member, decisions):
        request.session[OUTCOME_KEY] = {"verb": "undone", "results": results}
    return redirect(_list_url(request.GET.urlencode()))


def _page_and_tabs(request: MemberRequest, item_filter: ItemFilter) -> tuple[Page, list[dict[str, Any]]]:
    counts = item_filter.counts()
    state = item_filter.given().get("state", "")
    # A search that matches nothing reads every item. The count has done that once, so the list does not repeat it.
    matching = item_filter.items() if counts[state].number or counts[state].at_least else item_filter.items().none()
    page = page_of(rows.columns(matching), request.member.team.items.all(), request.GET)
    labels = dict(TABS)
    if state not in labels:
        labels[state] = dict(State.choices).get(state, "Open")
    tabs = [
        {
            "name": name,
            "label": label,
            "count": counts[name],
            "query": item_filter.query(state=name),
            "on": name == state,
        }
        for name, label in labels.items()
    ]
    return page, tabs


def _outcome(stored: dict[str, Any] | None) -> dict[str, Any] | None:
    """What the last bulk action did, with the refused items first."""
    if stored is None:
        return None
    results = sorted(stored["results"], key=lambda result: result["done"])
    undoable = Decision.objects.filter(public_id__in=[result["undo"] for result in results if result["undo"]])
    ends = undoable.aggregate(last=Max("effective_at"))["last"]
    return {
        "verb": stored["verb"],
        "results": results,
        "done": sum(result["done"] and not result.get("needs_approval") for result in results),
        "partly": sum(result.get("needs_approval", False) for result in results),
        "refused": sum(not result["done"] for result in results),
        "undo_ms": max(0, int((ends - timezone.now()).total_seconds() * 1000)) if ends else 0,
    }


def _list_url(query: str) -> str:
    return f"{reverse('items')}?{query}" if query else reverse("items")
