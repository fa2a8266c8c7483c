"""Parts of the review screen that load when they are opened. Without scripts each is a page of its own."""

from typing import Any

from django.http import Http404, HttpResponse, JsonResponse
from django.shortcuts import render

from reviews.core.text.diff import compare
from reviews.engine.workflow import eligibility
from reviews.engine.workflow.pipeline_cache import PipelineCache
from reviews.models import Action, Item, Revision, Role
from reviews.web.access import MemberRequest, requires

from .changes import sections
from .form_values import fingerprint, read_number
from .lookups import find_item
from .screen import Screen
from .timeline import timeline


@requires(Role.VIEWER)
def changes(request: MemberRequest, public_id: str) -> HttpResponse:
    """Between drafts `old` and `new`, which is the newest by default. The viewer's unsent edit counts as part of it."""
    item = find_item(request, public_id, PipelineCache(request.member.team))
    screen = Screen(request.member, item)
    revisions = {revision.number: revision for revision in item.revisions.defer("trace", "report")}
    new = revisions.get(read_number(request.GET, "new", max(revisions, default=0)))
    old = new and revisions.get(read_number(request.GET, "old", 0) or _predecessor(new, revisions, screen))
    if not (new and old):
        raise Http404
    is_on_screen = new == screen.draft and screen.shows_editor_text
    shown = screen.editor_content if is_on_screen else new.content
    rejections = [each for each in screen.progress.decisions if each.action == Action.REJECT and each.result == old]
    comments = [comment for rejection in rejections for comment in rejection.comments.all()]
    parts = list(sections(old, new, shown, comments, item.spec.shape.of(shown.fields)))
    found = [words for section in parts for words in section.found]
    can_take_back = request.htmx and is_on_screen and screen.can.comment
    context = {
        "numbers": revisions,
        "old": old,
        "new": new,
        "edited": screen.unsent.base if screen.shows_edit else 0,
        "sections": [section for section in parts if section.found or not section.field],
        "same": [section.title for section in parts if section.field and not section.found],
        "count": len(found),
        "added": sum(words.added for words in found),
        "removed": sum(words.removed for words in found),
        "take_back": f"{old.number}:{fingerprint(shown.text)}" if can_take_back else "",
        "files": [
            (name, compare(old.files.get(name, ""), new.files.get(name, "")))
            for name in old.files | new.files
            if old.files.get(name) != new.files.get(name)
        ],
    }
    return _pane(request, item, "changes", **context)


def _predecessor(new: Revision, revisions: dict[int, Revision], screen: Screen) -> int:
    """The draft whose rejection it answers, or else its parent."""
    rejection = screen.progress.last_rejection
    if rejection and new.origin == Revision.Origin.MODEL and new.number > rejection.latest:
        return rejection.result.number
    return next((each.number for each in revisions.values() if each.pk == new.parent_id), max(new.number - 1, 1))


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


@requires(Role.SUBMITTER)
def people(request: MemberRequest, public_id: str) -> HttpResponse:
    """Whom a note can mention."""
    find_item(request, public_id)
    others = request.member.team.memberships.active().exclude(pk=request.member.pk).order_by("user__email")
    return JsonResponse({"people": [{"name": each.user.name, "email": each.user.email} for each in others]})


def _pane(request: MemberRequest, item: Item, name: str, **context: Any) -> HttpResponse:
    part = f"review/{name}.html"
    return render(
        request, part if request.htmx else "review/pane.html", {"item": item, "part": part, "name": name, **context}
    )
