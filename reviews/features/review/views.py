"""The review queue, an item's page, and their buttons."""

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_POST, require_safe

from reviews.core.errors import Refused
from reviews.engine.workflow import claims, review_queue
from reviews.models import Item, Role
from reviews.web.access import TEAM_SESSION_KEY, MemberRequest, requires

from . import actions
from .actions.deciding import undo
from .command import Outcome, ReviewCommand
from .page import Page

UNDONE = Outcome(message="Undone. Nothing was sent.")


@requires(Role.VIEWER)
def home(request: MemberRequest) -> HttpResponse:
    if request.member.is_admin and not request.member.team.pipelines.exists():
        return redirect("start")
    return redirect("review" if request.member.can_review else "items")


@requires(Role.REVIEWER)
@require_safe
def review(request: MemberRequest) -> HttpResponse:
    return Page(request, in_queue=True).show_next()


@requires(Role.VIEWER)
@require_safe
def review_item(request: MemberRequest, public_id: str) -> HttpResponse:
    """The queue's address while it shows an item, so that a reload or a new sign-in comes back to that item."""
    _enter_team_of(request, public_id)
    return Page(request, in_queue=request.member.can_review).show(public_id)


@requires(Role.VIEWER)
@require_safe
def item(request: MemberRequest, public_id: str) -> HttpResponse:
    _enter_team_of(request, public_id)
    return Page(request, in_queue=False).show(public_id)


@requires(Role.SUBMITTER)
@require_POST
def act(request: MemberRequest, public_id: str) -> HttpResponse:
    member = request.member
    asks_for_queue = "queue" in request.POST or request.POST.get("do") in ("skip", "next")
    page = Page(request, in_queue=member.can_review and asks_for_queue)
    command = ReviewCommand(request, page.find(public_id))
    try:
        if command.name == "undo":
            command.keep_typed_text()
            undone = undo(member, command.argument)
            claims.release(member, command.item)
            return _answer(page, undone, UNDONE)
        outcome = actions.run(command)
    except Refused as refused:
        return page.show(public_id, refused=refused)
    shows_next = outcome.moves_on and not outcome.stays and page.queue is not None
    return _answer(page, None if shows_next else command.item, outcome)


@requires(Role.REVIEWER)
@require_POST
def act_without_item(request: MemberRequest) -> HttpResponse:
    """The buttons of the empty queue."""
    page = Page(request, in_queue=True)
    name, _, argument = request.POST.get("do", "").partition(":")
    if name == "unskip":
        review_queue.bring_back_skipped(request.member)
        return _answer(page, None, Outcome())
    try:
        return _answer(page, undo(request.member, argument), UNDONE)
    except Refused as refused:
        return page.show_next(refused=refused)


def _answer(page: Page, item: Item | None, outcome: Outcome) -> HttpResponse:
    """Show `item` afresh, or with None the next one."""
    if not (page.request.htmx or outcome.sent_link):
        if outcome.message:
            messages.success(page.request, outcome.message)
        return redirect(page.url(item))
    if item is None:
        return page.show_next(outcome=outcome)
    return page.show(item.public_id, outcome=outcome)


def _enter_team_of(request: MemberRequest, public_id: str) -> None:
    """A link to an item in another of the person's teams switches to that team."""
    if len(request.memberships) > 1:
        team = Item.objects.filter(public_id=public_id).values_list("team", flat=True).first()
        for member in request.memberships:
            if member.team_id == team and member != request.member:
                request.member = member
                request.session[TEAM_SESSION_KEY] = team
