"""Parts of the review screen that load when they are opened. Without scripts each is a page of its own."""

from typing import Any

from django.http import Http404, HttpResponse
from django.shortcuts import render

from reviews.core.text.diff import compare
from reviews.engine.workflow import eligibility
from reviews.engine.workflow.pipeline_cache import PipelineCache
from reviews.models import Item, Role
from reviews.web.access import MemberRequest, requires

from .form_values import read_number
from .lookups import find_item
from .screen import Screen
from .timeline import timeline


@requires(Role.VIEWER)
def changes(request: MemberRequest, public_id: str) -> HttpResponse:
    """Between drafts `old` and `new`; by default, from the parent of the newest."""
    item = find_item(request, public_id)
    revisions = {revision.number: revision for revision in item.revisions.defer("trace", "report")}
    new = revisions.get(read_number(request.GET, "new", max(revisions, default=0)))
    if new is None:
        raise Http404
    previous = revisions.get(new.number - 1, new)
    parent = next((each for each in revisions.values() if each.pk == new.parent_id), previous)
    old = revisions.get(read_number(request.GET, "old", 0) or parent.number)
    if old is None:
        raise Http404
    files = [
        (name, compare(old.files.get(name, ""), new.files.get(name, "")))
        for name in old.files | new.files
        if old.files.get(name) != new.files.get(name)
    ]
    return _pane(
        request, item, "changes", numbers=revisions, old=old, new=new, diff=compare(old.text, new.text), files=files
    )


@requires(Role.VIEWER)
def history(request: MemberRequest, public_id: str) -> HttpResponse:
    item = find_item(request, public_id, PipelineCache(request.member.team))
    return _pane(request, item, "history", entries=timeline(item), screen=Screen(request.member, item))


@requires(Role.VIEWER)
def prompt(request: MemberRequest, public_id: str) -> HttpResponse:
    """One model call by its id, or the last that wrote a draft up to number `draft`."""
    item = find_item(request, public_id)
    if "call" in request.GET:
        calls = item.model_calls.filter(pk=read_number(request.GET, "call", 0))
    else:
        number = read_number(request.GET, "draft", 0)
        calls = item.model_calls.filter(purpose="write", error="", revision_number__lte=number)
    return _pane(request, item, "prompt", call=calls.last(), with_reply="call" in request.GET)


@requires(Role.REVIEWER)
def assignees(request: MemberRequest, public_id: str) -> HttpResponse:
    team = request.member.team
    item = find_item(request, public_id, PipelineCache(team))
    reviewers = eligibility.reviewers_of(team).order_by("user__name", "user__email")
    people = [member for member in reviewers if eligibility.may_be_assigned(member, item)]
    return render(request, "review/assignees.html", {"people": people, "current": item.assignee_id})


def _pane(request: MemberRequest, item: Item, name: str, **context: Any) -> HttpResponse:
    part = f"review/{name}.html"
    return render(
        request, part if request.htmx else "review/pane.html", {"item": item, "part": part, "name": name, **context}
    )
