"""The page of a redo: what it will do and cost, how far it is, and what it passed over."""

from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import Count
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST

from reviews.core.errors import Invalid
from reviews.models import Role, State
from reviews.models.bulk_runs import Redo
from reviews.web import bulk_progress
from reviews.web.access import MemberRequest, requires
from reviews.web.item_filter import ItemFilter

from . import batches
from .batches import Outcome

PAGE = 50


@requires(Role.REVIEWER)
@require_POST
def plan(request: MemberRequest) -> HttpResponse:
    """For the items of the filter in the query, or those of them that are ticked."""
    filter = ItemFilter(request.member, request.GET)
    try:
        items = filter.items()
        if ticked := [value.partition(":")[0] for value in request.POST.getlist("selected")]:
            items = items.filter(public_id__in=[each for each in ticked if each.isalnum()])
        elif filter.given().get("state") != State.CANCELLED:
            items = items.exclude(state=State.CANCELLED)
        return redirect("redo", batches.plan(request.member, items).public_id)
    except Invalid as invalid:
        messages.error(request, invalid.message)
        return redirect(f"{reverse('items')}?{request.GET.urlencode()}")


@requires(Role.REVIEWER)
def detail(request: MemberRequest, public_id: str) -> HttpResponse:
    """For its planner and for admins, since it runs with the planner's rights."""
    member = request.member
    redos = Redo.objects.filter(member__team=member.team) if member.is_admin else Redo.objects.filter(member=member)
    redo = get_object_or_404(redos, public_id=public_id)
    if request.method == "POST":
        if request.POST.get("do") == "take_touched":
            batches.take_touched(redo)
        bulk_progress.act(request, redo)
        return redirect("redo", public_id)
    counts = dict(redo.rows.order_by().values_list("outcome").annotate(Count("id")))
    done = counts.get(Outcome.REDONE, 0)
    progress = bulk_progress.Progress(redo, done, done + counts.get(Outcome.WAITING, 0), "item")
    if request.htmx:
        return progress.poll(request)
    passed_over = redo.rows.filter(outcome__in=[Outcome.TOUCHED, Outcome.REFUSED]).order_by("outcome", "item")
    rows = passed_over.values("detail", "item__public_id", "item__title")
    context = {
        "redo": redo,
        "progress": progress,
        "counts": counts,
        "drafting": batches.drafting(redo).count(),
        "page": Paginator(rows, PAGE).get_page(request.GET.get("page")),
    }
    return render(request, "redo/redo.html", context)
