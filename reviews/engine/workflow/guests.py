"""Links for guests, and what a guest can do with one."""

import secrets
from collections.abc import Sequence
from contextlib import suppress
from datetime import timedelta

from django.core.exceptions import ValidationError
from django.core.validators import validate_email
from django.db import transaction
from django.db.models import F
from django.utils import timezone

from reviews.core import limits
from reviews.core.errors import Conflict, Invalid, NotFound
from reviews.core.event_types import EventType
from reviews.engine import events
from reviews.models import Action, ApiKey, Comment, Decision, GuestLink, Item, Membership, Revision, State

from . import notes
from .deciding import check_request, store, take_effect
from .eligibility import require_reviewer
from .formats import require_format
from .moves import LockedItem, expect, follow_stages, forget_skips, lock, lock_for, update
from .releasing import withdraw_links

DAYS = 7
MOST_DAYS = 90
LONGEST_ADDRESS = 254


@transaction.atomic
def invite(
    member: Membership, item: Item, email: str, *, revision: int, message: str = "", days: int = DAYS
) -> tuple[GuestLink, str]:
    """A new link and its token, which cannot be had again. It replaces the address's earlier link."""
    email = _address(email)
    limits.check(message, field="message", limit=limits.COMMENT)
    if not 1 <= days <= MOST_DAYS:
        raise Invalid(f"A link lasts from 1 to {MOST_DAYS} days.", field="days")
    item = lock_for(member, item)
    require_reviewer(member, item)
    expect(item, State.IN_REVIEW, revision=revision)
    assert item.shown
    if not item.awaits_guest:
        raise Conflict("This item is not in a stage in which guests approve.")
    require_format(item, item.shown.content)
    if _has_approved(item, email):
        raise Invalid(f"{email} has already approved this draft. It needs another person’s approval.", field="email")
    objectors = [link.email for link in item.guest_links.objecting()]
    if objectors and email not in objectors:
        raise Conflict(f"{objectors[0]} has asked for changes. Change the draft, or first send them a new link.")
    withdraw_links(item, item.guest_links.live().filter(email=email, stage=item.stage), actor=member.user)
    token = secrets.token_urlsafe(32)
    link = item.guest_links.create(
        stage=item.stage,
        email=email,
        digest=ApiKey.digest_of(token),
        sender=member.user,
        message=message.strip(),
        sent_for=item.shown,
        expires_at=timezone.now() + timedelta(days=days),
    )
    events.record(EventType.ITEM_GUEST_INVITED, item, actor=member.user, guest=email, revision=revision)
    update(item, claimed_by=None, claimed_until=None, assignee=None, escalated=False)
    follow_stages(item)
    return link, token


@transaction.atomic
def withdraw(member: Membership, item: Item, public_id: str) -> None:
    """Its sender and the admins may at any time, and so may whoever can act on the item now."""
    item = lock_for(member, item)
    links = item.guest_links.live().filter(public_id=public_id if public_id.isalnum() else "")
    if (link := links.first()) is None:
        raise NotFound("That link has expired or is withdrawn already.")
    if not (member.is_admin or (member.can_review and link.sender_id == member.user_id)):
        require_reviewer(member, item)
    withdraw_links(item, links, actor=member.user)


def find(token: str) -> GuestLink | None:
    return GuestLink.objects.select_related("sender").filter(digest=ApiKey.digest_of(token)).first()


def why_closed(link: GuestLink, item: Item) -> str:
    """What the guest is told in place of the draft. Empty when it is theirs to decide now."""
    if not link.is_live:
        return "This link was withdrawn." if link.withdrawn_at else "This link has expired."
    if _has_approved(item, link.email) and item.decisions.approvals().filter(guest__email=link.email).exists():
        return "You have approved this draft. Thank you."
    if not item.is_open:
        return "This draft no longer needs your answer."
    objections = item.guest_links.objecting()
    if item.stage != link.stage or item.pending_id or objections.exists() or _has_approved(item, link.email):
        return "The draft is with the team now. This link will show it again when it is ready for you."
    return ""


def last_seen(link: GuestLink, item: Item) -> Revision | None:
    """The newest other draft that this guest was sent or has answered."""
    theirs = item.guest_links.filter(email=link.email)
    rows = theirs.values_list("sent_for", "objected_to", "decisions__result")
    return item.revisions.filter(pk__in={pk for row in rows for pk in row} - {None, item.shown_id}).last()


@transaction.atomic
def answer(
    link: GuestLink, *, revision: int, action: Action, comments: Sequence[Comment] = (), by_code: bool = False
) -> None:
    """Approve draft `revision`, or with a rejection ask for changes to it. It takes effect at once."""
    item = lock(link.item_id)
    link.refresh_from_db()
    if refusal := why_closed(link, item):
        raise Conflict(refusal)
    assert item.shown
    assert item.stage_spec
    if revision != item.shown.number:
        raise Conflict("The draft has changed since you opened it. Please read it again.", field="revision")
    comments = [comment for comment in comments if comment.text.strip()]
    check_request(item, action, comments, None)
    if action == Action.APPROVE:
        require_format(item, item.shown.content)
    else:
        item.guest_links.filter(pk=link.pk).update(objected_to=item.shown)
    if action == Action.APPROVE or item.stage_spec.comments_to_writer:
        decision = Decision(
            guest=link, confirmed_by_code=by_code, stage=item.stage, action=action, seen=item.shown, result=item.shown
        )
        # Where every field is kept, the writer could do nothing, so a person gets the comments.
        with suppress(Invalid):
            store(item, decision, comments)
        if decision.pk:
            take_effect(item, decision)
            return
    _hand_to_reviewers(item, link, comments)


def return_expired() -> None:
    """A chore. An item whose guest has let the link expire goes back to the queue."""
    live = GuestLink.objects.filter(item__with_guest=True, withdrawn_at=None, sent_for=F("item__shown"))
    for item_id in set(live.filter(expires_at__lte=timezone.now()).values_list("item", flat=True)):
        with suppress(Item.DoesNotExist), transaction.atomic():
            item = lock(item_id)
            was_with_guest = item.with_guest
            follow_stages(item)
            if was_with_guest and not item.with_guest:
                events.record(EventType.ITEM_GUEST_EXPIRED, item)


def _hand_to_reviewers(item: LockedItem, link: GuestLink, comments: Sequence[Comment]) -> None:
    notes.keep_comments(item, comments, guest=link)
    forget_skips(item)
    update(item, returns_to=link.sender, queued_at=timezone.now())
    follow_stages(item)
    events.record(EventType.ITEM_CHANGES_REQUESTED, item, guest=link.email)


def _has_approved(item: Item, email: str) -> bool:
    """As a guest or as a member, so that nobody passes two stages by sending themselves a link."""
    theirs = (each for each in item.decisions.approvals().with_people() if (each.email or "").lower() == email)
    return any(not item.spec.several_stages or not item.stage or each.stage == item.stage for each in theirs)


def _address(email: str) -> str:
    email = email.strip().lower()
    with suppress(ValidationError):
        validate_email(email)
        if len(email) <= LONGEST_ADDRESS and email.isprintable():
            return email
    raise Invalid("Give the guest’s email address.", field="email")
