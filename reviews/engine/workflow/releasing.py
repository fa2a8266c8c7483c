"""Taking back what a person holds or has decided, once they can no longer review."""

from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from reviews.core.event_types import EventType
from reviews.engine import events
from reviews.models import OPEN, Decision, GuestLink, Item, Membership, Undo, User

from .eligibility import reviewers_of
from .moves import LockedItem, follow_stages, lock, update
from .threads import close_if_outdated


@transaction.atomic
def release_all(member: Membership, *, actor: User) -> None:
    """Drop this person's claims and assignments in their team, and withdraw their links and open decisions."""
    user = member.user
    open_items = Item.objects.filter(team=member.team, state__in=OPEN)
    held = open_items.filter(Q(assignee=user) | Q(claimed_by=user) | Q(returns_to=user) | Q(pending__reviewer=user))
    approvals = Decision.objects.approvals().filter(reviewer=user, item__in=open_items)
    ids = {*held.values_list("id", flat=True), *approvals.values_list("item", flat=True)}
    links = GuestLink.objects.live().filter(sender=user, item__in=open_items)
    ids.update(links.values_list("item", flat=True))
    # Locking in order of id keeps two releases from deadlocking.
    for item_id in sorted(ids):
        item = lock(item_id)
        if not item.is_open:
            continue
        if withdraw_lapsed(item, actor=actor):
            item.steps.all().delete()
        withdraw_links(item, links.filter(item=item), actor=actor)
        if item.claimed_by_id == user.pk:
            update(item, claimed_by=None, claimed_until=None)
        if item.returns_to_id == user.pk:
            update(item, returns_to=None)
        if item.assignee_id == user.pk:
            unassign(item, actor=actor)
        close_if_outdated(item)


def withdraw_lapsed(item: LockedItem, *, actor: User | None = None) -> bool:
    """Undo the approvals and the pending decision of people who no longer review. True if one was pending."""
    counting = Q(pk__in=item.decisions.approvals().values("pk")) | Q(pk=item.pending_id)
    still_reviewing = reviewers_of(item.team_id).values("user")
    lapsed = item.decisions.filter(counting, guest=None).exclude(reviewer__in=still_reviewing)
    was_pending = False
    for decision in lapsed.select_related("reviewer", "result"):
        assert decision.reviewer
        Undo.objects.create(decision=decision, author=actor or decision.reviewer)
        if decision.pk == item.pending_id:
            was_pending = True
            update(item, pending=None)
        facts = {"action": decision.action, "revision": decision.result.number}
        events.record(EventType.ITEM_UNDONE, item, actor=actor, withdrawn_from=decision.reviewer.email, **facts)
    follow_stages(item)
    return was_pending


def withdraw_links(item: LockedItem, links: QuerySet[GuestLink], *, actor: User) -> None:
    for link in links:
        link.withdrawn_at = timezone.now()
        link.save(update_fields=["withdrawn_at"])
        events.record(EventType.ITEM_GUEST_WITHDRAWN, item, actor=actor, guest=link.email)
    follow_stages(item)


def unassign(item: LockedItem, *, actor: User | None) -> None:
    update(item, assignee=None)
    events.record(EventType.ITEM_ASSIGNED, item, actor=actor, to=None)
