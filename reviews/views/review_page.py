"""Drawing the review screen: as a page, or as the part that htmx swaps."""

from dataclasses import dataclass
from datetime import timedelta
from typing import Any
from urllib.parse import urlencode

from django.db.models import F
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, render
from django.urls import reverse
from django.utils import timezone

from agents.words import storable

from ..access import MemberRequest
from ..desk.actions import opened_at
from ..desk.queue import Queue, items
from ..desk.scratch import number
from ..desk.screen import PAST, Screen
from ..errors import Refused
from ..models import Decision, Item

RECENT = timedelta(minutes=10)


def find(request: MemberRequest, public_id: str) -> Item:
    return get_object_or_404(items(request.member), public_id=public_id)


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
        if item := self.queue.claim_next():
            return self._draw(Screen(self.request.member, item), **context)
        return self._render("empty", url=self.url(None), why=self.queue.why_empty(), **context)

    def show(self, item: Item, **context: Any) -> HttpResponse:
        screen = Screen(self.request.member, item)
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
            "last": self._last_decision(context.get("item")),
            "refused": refused,
        }
        if request.htmx:
            return render(request, "review/swap.html", context)
        return render(request, "review/page.html", context, status=refused.status if refused else 200)

    def _last_decision(self, item: Item | None) -> dict[str, Any] | None:
        """What the footer reports, and offers to undo."""
        member, now = self.request.member, timezone.now()
        recent = Decision.objects.filter(
            reviewer=member.user_id, created_at__gte=now - RECENT, item__team=member.team_id
        )
        last = (
            (recent if self.queue else recent.filter(item=item))
            .order_by("-created_at")
            .values("pk", "public_id", "action", "effective_at", "undo", "item__pending")
            .annotate(external_id=F("item__external_id"), title=F("item__title"), of=F("item__public_id"))
            .first()
        )
        if last is None or last["undo"]:
            return None
        left = (last["effective_at"] - now).total_seconds() if last["item__pending"] == last["pk"] else 0
        return {**last, "past": PAST[last["action"]], "undo_ms": max(0, round(left * 1000))}
