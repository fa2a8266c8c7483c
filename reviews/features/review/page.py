"""Drawing the review screen: as a page, or as the part that htmx swaps."""

from datetime import datetime, timedelta
from typing import Any, NamedTuple
from urllib.parse import urlencode

from django.db import transaction
from django.http import HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.utils import timezone

from reviews.core.errors import FailsChecks, Refused
from reviews.engine import workflow
from reviews.engine.workflow.pipeline_cache import PipelineCache
from reviews.models import Action, Decision, Item
from reviews.web.access import MemberRequest

from .command import Outcome
from .form_values import read_number, read_opened_at
from .lookups import find_item, find_queue
from .progress import PAST_TENSE
from .screen import Screen

LAST_DECISION_SHOWN_FOR = timedelta(minutes=10)


class LastDecision(NamedTuple):
    """What the footer says of a person's last decision."""

    decision: Decision
    result: str
    """It follows the item's name."""
    undo_ms: int
    """For how much longer it can be undone."""


class Page:
    def __init__(self, request: MemberRequest, *, in_queue: bool) -> None:
        self.request = request
        self.pipelines = PipelineCache(request.member.team)
        self.queue = find_queue(request, self.pipelines) if in_queue else None
        """None on an item's own page, where a decision does not bring the next item."""

    def find(self, public_id: str) -> Item:
        return find_item(self.request, public_id, self.pipelines)

    @property
    def query(self) -> str:
        """The query string that keeps the queue to one pipeline."""
        if self.queue and self.queue.pipeline:
            return "?" + urlencode({"pipeline": self.queue.pipeline.slug})
        return ""

    def url(self, item: Item | None) -> str:
        if item is None:
            return reverse("review") + self.query
        return reverse("review_item" if self.queue else "item", args=[item.public_id]) + self.query

    def show_next(self, *, outcome: Outcome | None = None, refused: Refused | None = None) -> HttpResponse:
        assert self.queue
        # One transaction, so that the claim and the visit wait for the disk only once.
        with transaction.atomic():
            item = self.queue.claim_next()
            screen = Screen(self.request.member, item) if item else None
            if screen:
                screen.record_visit()
        if screen is None:
            context = {"url": self.url(None), "why": self.queue.why_empty()}
            return self._render("review/empty.html", context, outcome, refused)
        return self._render("review/screen.html", self._screen_context(screen, timezone.now()), outcome, refused)

    def show(self, public_id: str, *, outcome: Outcome | None = None, refused: Refused | None = None) -> HttpResponse:
        screen = Screen(self.request.member, self.find(public_id))
        screen.claim()
        screen.record_visit()
        # A button that leaves the same draft on the screen does not restart the clock of the review.
        moved_on = outcome is not None and outcome.moves_on
        continues = not moved_on and self._was_showing(screen.item)
        opened_at = read_opened_at(self.request.POST) if continues else None
        context = self._screen_context(screen, opened_at or timezone.now())
        return self._render("review/screen.html", context, outcome, refused)

    def _was_showing(self, item: Item) -> bool:
        """Whether the form that sent this request showed the item's present draft."""
        form = self.request.POST
        return form.get("item") == item.public_id and read_number(form, "revision", default=0) == _shown_number(item)

    def _screen_context(self, screen: Screen, opened_at: datetime) -> dict[str, Any]:
        item = screen.item
        return {
            "screen": screen,
            "item": item,
            "draft": screen.draft,
            "revision": _shown_number(item),
            "url": self.url(item),
            "base_url": reverse("item", args=[item.public_id]),
            "tab": "edit" if self._opens_editor(screen) else "draft",
            "opened": opened_at,
        }

    def _opens_editor(self, screen: Screen) -> bool:
        asked_for = self.request.GET.get("tab")
        if asked_for == "edit":
            return screen.can.use_editor
        # Only scripts can stop a person from approving an edit that is out of sight, so only htmx may hide one.
        if asked_for and self.request.htmx:
            return False
        return screen.has_unsent_edit

    def _render(
        self, part: str, context: dict[str, Any], outcome: Outcome | None, refused: Refused | None
    ) -> HttpResponse:
        outcome = outcome or Outcome()
        decision = outcome.decision or self._recent_decision(context.get("item"))
        context |= {
            "part": part,
            "queue": self.queue,
            "query": self.query,
            "summary": self.queue.summary() if self.queue else None,
            "last": self._describe(decision) if decision else None,
            "said": outcome.message,
            "sent_link": outcome.sent_link,
            "refused": refused,
            "fails_checks": isinstance(refused, FailsChecks),
        }
        if self.request.htmx:
            return render(self.request, "review/swap.html", context)
        return render(self.request, "review/page.html", context, status=refused.status if refused else 200)

    def _recent_decision(self, item: Item | None) -> Decision | None:
        """The last that they have not undone: in the queue on any item, else on this one."""
        member = self.request.member
        since = timezone.now() - LAST_DECISION_SHOWN_FOR
        recent = Decision.objects.standing().filter(reviewer=member.user_id, created_at__gte=since)
        recent = recent.filter(item__team=member.team_id) if self.queue else recent.filter(item=item)
        return recent.select_related("item").order_by("-created_at").first()

    def _describe(self, decision: Decision) -> LastDecision:
        item = self.pipelines.attach_to(decision.item)
        is_pending = item.pending_id == decision.pk
        time_left = decision.effective_at - timezone.now() if is_pending else timedelta()
        undo_ms = max(0, time_left // timedelta(milliseconds=1))
        return LastDecision(decision, _result_of(decision, item), undo_ms)


def _shown_number(item: Item) -> int:
    return item.shown.number if item.shown else 0


def _result_of(decision: Decision, item: Item) -> str:
    if decision.action == Action.APPROVE and item.is_open and decision.result_id != item.shown_id:
        return "has changed since you approved it"
    if decision.action == Action.APPROVE and (needed := workflow.still_needed(item)):
        return f"has your approval and {needed}"
    return PAST_TENSE[decision.action]
