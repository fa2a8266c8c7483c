"""The review queue, an item's page, and their buttons."""

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_POST, require_safe

from reviews.core.errors import Refused
from reviews.engine.workflow import claims
from reviews.models import Item, Role
from reviews.web.access import TEAM_SESSION_KEY, MemberRequest, requires

from . import actions
from .page import Page, find, queue_of

UNDONE = actions.Done(said="Undone. Nothing was sent.")


@requires(Role.VIEWER)
def home(request: MemberRequest) -> HttpResponse:
    if request.member.is_admin and not request.member.team.pipelines.exists():
        return redirect("start")
    return redirect("review" if request.member.can_review else "items")


@requires(Role.REVIEWER)
@require_safe
def review(request: MemberRequest) -> HttpResponse:
    return Page(request, queue_of(request)).next()


@requires(Role.VIEWER)
@require_safe
def review_item(request: MemberRequest, public_id: str) -> HttpResponse:
    """The queue's address while it shows an item, so that a reload or a new sign-in comes back to that item."""
    _enter_team_of(request, public_id)
    return Page(request, queue_of(request) if request.member.can_review else None).show(find(request, public_id))


@requires(Role.VIEWER)
@require_safe
def item(request: MemberRequest, public_id: str) -> HttpResponse:
    _enter_team_of(request, public_id)
    return Page(request, None).show(find(request, public_id))


@requires(Role.SUBMITTER)
@require_POST
def act(request: MemberRequest, public_id: str) -> HttpResponse:
    press = actions.Press(request.member, find(request, public_id), request.POST)
    in_queue = request.member.can_review and ("queue" in request.POST or press.name in ("skip", "next"))
    page = Page(request, queue_of(request) if in_queue else None)
    try:
        if press.name == "undo":
            press.keep()
            undone = actions.undo(request.member, press.argument)
            claims.release(request.member, press.item)
            return _answer(page, undone, UNDONE)
        done = press.run()
    except Refused as refused:
        return page.show(find(request, public_id), refused=refused, stays=True)
    return _answer(page, None if done.moves_on and page.queue else press.item, done)


@requires(Role.REVIEWER)
@require_POST
def act_without_item(request: MemberRequest) -> HttpResponse:
    """The buttons of the empty queue."""
    queue = queue_of(request)
    page = Page(request, queue)
    name, _, argument = request.POST.get("do", "").partition(":")
    if name == "unskip":
        queue.bring_back_skipped()
        return _answer(page, None, actions.Done())
    try:
        return _answer(page, actions.undo(request.member, argument), UNDONE)
    except Refused as refused:
        return page.next(refused=refused)


def _answer(page: Page, item: Item | None, done: actions.Done) -> HttpResponse:
    """Show `item` afresh, or the next one."""
    request = page.request
    if not request.htmx:
        if done.said:
            messages.success(request, done.said)
        return redirect(page.url(item))
    if item is None:
        return page.next(said=done.said, decided=done.decided)
    return page.show(find(request, item.public_id), said=done.said, stays=not done.moves_on)


def _enter_team_of(request: MemberRequest, public_id: str) -> None:
    """A link to an item in another of the person's teams switches to that team."""
    if len(request.memberships) > 1:
        team = Item.objects.filter(public_id=public_id).values_list("team", flat=True).first()
        for member in request.memberships:
            if member.team_id == team and member != request.member:
                request.member, request.session[TEAM_SESSION_KEY] = member, team
