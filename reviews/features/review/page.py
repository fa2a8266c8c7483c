"""Drawing the review screen: as a page, or as the part that htmx swaps."""

from dataclasses import dataclass
from datetime import timedelta
from typing import Any
from urllib.parse import urlencode

from django.db import transaction
from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.urls import reverse
from django.utils import timezone

from agents.words import storable
from reviews.core.errors import Refused
from reviews.engine.workflow.review_queue import Queue
from reviews.models import Decision, Item, records
from reviews.web.access import MemberRequest

from .actions import opened_at
from .screen import PAST, Screen
from .unsent import number

RECENT = timedelta(minutes=10)


def find(request: MemberRequest, public_id: str) -> Item:
    if item := records.find(request.member.team_id, public_id):
        return item
    raise Http404


def queue_of(request: MemberRequest) -> Queue:
    slug = storable(request.GET.get("pipeline", ""))
    return Queue(request.member, get_object_or_404(request.member.team.pipelines, slug=slug) if slug else None)


@dataclass
class Page:
    request: MemberRequest
    queue: Queue | None
    """None on an item's own page, where a decision does not bring the next item."""

    @property
    def query(self) -> str:
        pipeline = self.queue and self.queue.pipeline
        return f"?{urlencode({'pipeline': pipeline.slug})}" if pipeline else ""

    def url(self, item: Item | None) -> str:
        if item is None:
            return reverse("review") + self.query
        return reverse("review_item" if self.queue else "item", args=[item.public_id]) + self.query

    def next(self, **context: Any) -> HttpResponse:
        assert self.queue
        with transaction.atomic():  # One wait for the disk, for the claim and the note that they saw this draft.
            item = self.queue.claim_next()
            if screen := item and Screen(self.request.member, item):
                _ = screen.last_seen
        if screen:
            return self._draw(screen, **context)
        return self._render("empty", url=self.url(None), why=self.queue.why_empty(), **context)

    def show(self, item: Item, **context: Any) -> HttpResponse:
        screen = Screen(self.request.member, (self.queue or Queue(self.request.member)).shelf.complete(item))
        screen.sit_down()
        return self._draw(screen, **context)

    def _draw(self, screen: Screen, **context: Any) -> HttpResponse:
        item, data = screen.item, self.request.POST
        revision = item.shown.number if item.shown else 0
        same_draft = data.get("item") == item.public_id and number(data, "revision", 0) == revision
        tab = self.request.GET.get("tab") or ("edit" if screen.has_editor and screen.scratch.text else "draft")
        # Without scripts nothing could stop a person from approving an edit that is out of sight.
        if tab != "edit" and screen.has_editor and screen.scratch.text and not self.request.htmx:
            tab = "edit"
        return self._render(
            "screen",
            screen=screen,
            item=item,
            draft=screen.draft,
            revision=revision,
            url=self.url(item),
            base_url=reverse("item", args=[item.public_id]),
            tab="edit" if tab == "edit" and screen.has_editor else "draft",
            opened=(same_draft and context.get("stays") and opened_at(data)) or timezone.now(),
            **context,
        )

    def _render(self, part: str, *, refused: Refused | None = None, **context: Any) -> HttpResponse:
        request = self.request
        context |= {
            "part": f"review/{part}.html",
            "queue": self.queue,
            "query": self.query,
            "summary": self.queue and self.queue.summary(),
            "last": _report(context.get("decided") or self._last_decision(context.get("item"))),
            "refused": refused,
        }
        if request.htmx:
            return render(request, "review/swap.html", context)
        return render(request, "review/page.html", context, status=refused.status if refused else 200)

    def _last_decision(self, item: Item | None) -> Decision | None:
        member = self.request.member
        recent = Decision.objects.filter(reviewer=member.user_id, created_at__gte=timezone.now() - RECENT)
        here = recent.filter(item__team=member.team_id) if self.queue else recent.filter(item=item)
        last = here.select_related("item", "undo").order_by("-created_at").first()
        return None if hasattr(last, "undo") else last


def _report(decision: Decision | None) -> dict[str, Any] | None:
    """What the footer says of a person's last decision, and for how long it offers to undo it."""
    if decision is None:
        return None
    left = decision.effective_at - timezone.now() if decision.item.pending_id == decision.pk else timedelta()
    return {"decision": decision, "past": PAST[decision.action], "undo_ms": max(0, left // timedelta(milliseconds=1))}
