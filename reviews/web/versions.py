"""The history of a critic, pipeline or router, restoring a version, and archiving. The URL gives the `noun`."""

from collections.abc import Callable
from typing import Any

from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import Q
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import URLPattern, path
from django.views.decorators.http import require_POST

from reviews.core.errors import Refused
from reviews.engine.config import lifecycle, store
from reviews.engine.config.routers import save_router
from reviews.engine.workflow import auto_approval
from reviews.models import Role
from reviews.models.experiments import LiveTrial

from .access import MemberRequest, requires
from .changes import changes
from .editor import announce

PAGE_SIZE = 10
SAVERS: dict[str, Callable[..., store.Saved]] = {
    "critic": store.save_critic,
    "pipeline": store.save_pipeline,
    "router": save_router,
}


@requires(Role.ADMIN)
def history(request: MemberRequest, noun: str, slug: str) -> HttpResponse:
    entry = _find(request, noun, slug)
    versions = entry.versions.select_related("author").order_by("-number")
    if noun == "pipeline":
        versions = versions.filter(Q(live_trial=None) | Q(live_trial__state=LiveTrial.State.PROMOTED))
    page = Paginator(versions, PAGE_SIZE).get_page(request.GET.get("page"))
    shown = list(page)
    # Each version is compared with the one before it. For the last one shown, that is on the next page.
    earlier = [*shown[1:], versions.filter(number__lt=shown[-1].number).first()]
    rows = [(new, changes(old.spec, new.spec) if old else []) for new, old in zip(shown, earlier, strict=True)]
    context = {"entry": entry, "noun": noun, "page": page, "rows": rows}
    return render(request, "web/editor/history.html", context | {"auto_approving": auto_approval.relying_on(entry)})


@requires(Role.ADMIN)
@require_POST
def restore(request: MemberRequest, noun: str, slug: str, number: int) -> HttpResponse:
    """The old settings become the newest version, so restoring loses nothing."""
    version = get_object_or_404(_find(request, noun, slug).versions, number=number)
    save = SAVERS[noun]
    member = request.member
    try:
        announce(request, save(member.team, version.config, actor=member.user, note=f"Restored version {number}."))
    except Refused as refusal:
        messages.error(request, f"Version {number} cannot be restored. {refusal.message}")
    return redirect(f"{noun}_history", slug)


@requires(Role.ADMIN)
@require_POST
def archive(request: MemberRequest, noun: str, slug: str) -> HttpResponse:
    entry = _find(request, noun, slug)
    archived = "undo" not in request.POST
    try:
        lifecycle.set_archived(entry, archived, actor=request.member.user)
    except Refused as refusal:
        messages.error(request, refusal.message)
    else:
        messages.success(request, f"“{entry}” is {'archived' if archived else 'back in use'}.")
    return redirect(noun, slug)


def _find(request: MemberRequest, noun: str, slug: str) -> Any:
    return get_object_or_404(getattr(request.member.team, f"{noun}s"), slug=slug)


def versioned(noun: str) -> list[URLPattern]:
    entry = f"{noun}s/<slug:slug>"
    options = {"noun": noun}
    return [
        path(f"{entry}/history/", history, options, name=f"{noun}_history"),
        path(f"{entry}/history/<int:number>/restore/", restore, options, name=f"{noun}_restore"),
        path(f"{entry}/archive/", archive, options, name=f"{noun}_archive"),
    ]
