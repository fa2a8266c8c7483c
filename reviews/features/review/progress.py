"""Where an item has got to, and what an open page needs to notice that it has moved on."""

from dataclasses import dataclass
from datetime import timedelta
from functools import cached_property

from django.utils import timezone

from reviews.core.event_types import EventType
from reviews.engine import workflow
from reviews.engine.events import webhooks
from reviews.engine.workflow import claims, redoing, threads, waiting
from reviews.models import WORKING, Action, Decision, Event, Item, SourceRequest, State, User, WebhookDelivery

PAST_TENSE: dict[str, str] = {Action.APPROVE: "approved", Action.REJECT: "rejected", Action.DECLINE: "declined"}


@dataclass
class Progress:
    item: Item

    @property
    def is_working(self) -> bool:
        return self.item.state in WORKING

    @property
    def is_being_rejected(self) -> bool:
        return bool(self.item.pending and self.item.pending.action == Action.REJECT)

    @cached_property
    def waits_for(self) -> str:
        return waiting.reason(self.item)

    @property
    def holder(self) -> User | None:
        return claims.holder(self.item)

    @property
    def overdue_by(self) -> timedelta | None:
        due_at = self.item.due_at
        now = timezone.now()
        return now - due_at if due_at and due_at < now else None

    @cached_property
    def escalation(self) -> Event | None:
        """For one that was passed on in a thread, the original, which says who escalated it and why."""
        item = self.item
        if not item.escalated:
            return None
        escalations = Event.objects.filter(type=EventType.ITEM_ESCALATED).select_related("actor")
        own = escalations.filter(item=item).last()
        if own and own.data.get("passed_on"):
            in_thread = escalations.filter(item__in=Item.objects.in_thread(item.pipeline_id, item.thread))
            return in_thread.exclude(data__has_key="passed_on").last() or own
        return own

    @cached_property
    def decisions(self) -> list[Decision]:
        """Those that were not undone, oldest first."""
        item = self.item
        is_changed_in_stages = item.stage and item.shown and item.shown.number > 1
        if item.is_open and not item.pending_id and not item.rejections and not is_changed_in_stages:
            # Most items are in this state, in which the screen shows no decision.
            return []
        return list(item.decisions.standing().with_people().select_related("result"))

    @property
    def last_rejection(self) -> Decision | None:
        return next((decision for decision in reversed(self.decisions) if decision.action == Action.REJECT), None)

    @cached_property
    def deliveries(self) -> list[WebhookDelivery]:
        return webhooks.of_approval(self.item)

    @cached_property
    def newer(self) -> Item | None:
        """The item that has followed it in its thread."""
        return threads.newer_than(self.item) if not self.item.is_open or self.item.pending_id else None

    @cached_property
    def refused_message(self) -> SourceRequest | None:
        """A later message of its thread that could not be made an item, and so has not replaced this one."""
        item = self.item
        if not (item.thread and item.is_open):
            return None
        refused = SourceRequest.objects.filter(outcome=SourceRequest.Outcome.REFUSED, created_at__gt=item.created_at)
        return refused.filter(source__pipeline=item.pipeline_id, thread=item.thread).defer("payload").last()

    @cached_property
    def is_outdated(self) -> bool:
        return redoing.is_outdated(self.item)

    @property
    def stamp(self) -> str:
        """Changes whenever the page would have to."""
        item = self.item
        deliveries = [delivery.state for delivery in self.deliveries]
        detail = (item.updated_at.timestamp(), self.waits_for) if self.is_working else deliveries
        state = (item.state, item.shown_id, item.pending_id, item.stage)
        waits_for_whom = (item.assignee_id, item.escalated, item.with_guest)
        return str((*state, *waits_for_whom, bool(self.refused_message), detail))

    @property
    def pulse_seconds(self) -> int:
        """How often the page asks whether the item has changed; 0 when it no longer can."""
        if self.is_working or self.item.pending_id:
            return 1
        if any(delivery.state == WebhookDelivery.State.PENDING for delivery in self.deliveries):
            return 3
        if not self.item.is_open:
            return 0
        # In a thread, a newer message can replace the item at any moment.
        return 2 if self.item.thread else 10

    @property
    def change_message(self) -> str:
        """What to tell someone whose page shows an older state."""
        item = self.item
        is_decided = item.pending_id or item.state in (State.APPROVED, State.DECLINED)
        if is_decided and self.decisions:
            last = self.decisions[-1]
            if last.action == Action.APPROVE and (needed := workflow.still_needed(item)):
                return f"{last.by} has given an approval, and this item {needed}."
            return f"{last.by or 'Redraft'} has {PAST_TENSE[last.action]} this item."
        if item.detail == threads.SUPERSEDED:
            return "A newer message has replaced this item, so it cannot be approved. What you typed is kept."
        if item.state != State.IN_REVIEW or item.shown is None:
            return f"This item has changed: it is now {item.get_state_display().lower()}."
        message = f"This item has changed: draft {item.shown.number} is under review"
        if item.stage:
            message += f" in {item.stage}"
        if item.assignee:
            return f"{message}, assigned to {item.assignee}."
        return f"{message}, escalated." if item.escalated else f"{message}."
