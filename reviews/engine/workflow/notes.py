"""Notes: writing, answering and resolving them, and telling the people whom they are for. They decide nothing."""

import re
from collections.abc import Collection, Iterable

from django.conf import settings
from django.db import transaction
from django.db.models import Q, QuerySet

from reviews.core import limits
from reviews.core.errors import Invalid, NotFound
from reviews.engine.events import notifications
from reviews.models import Comment, GuestLink, Item, Membership, Note, Role, User
from reviews.models.notifications import Topic

from .eligibility import require
from .moves import lock_for

MOST_NOTES = 500
"""On one item."""


@transaction.atomic
def add(
    member: Membership,
    item: Item,
    text: str,
    *,
    quote: str = "",
    field: str = "",
    reply_to: str = "",
    also_for: Collection[Membership] = (),
) -> list[Membership]:
    """Returns those who are told: whom it mentions, and in a reply those who wrote in the thread."""
    require(member, Role.SUBMITTER)
    for name, value in (("note", text), ("quote", quote)):
        limits.check(value, field=name, limit=limits.COMMENT)
    if not text.strip():
        raise Invalid("Write the note first.", field="note")
    item = lock_for(member, item)
    if item.notes.count() >= MOST_NOTES:
        raise Invalid(f"An item takes at most {MOST_NOTES} notes.", field="note")
    parent = _thread(item, reply_to) if reply_to else None
    field = field if item.shown and field in (item.shown.fields or ()) else ""
    note = Note.objects.create(
        item=item, parent=parent, author=member.user, text=text.strip(), quote=quote, field=field
    )
    in_thread = set()
    if parent:
        in_thread = set(item.notes.filter(Q(pk=parent.pk) | Q(parent=parent)).values_list("author", flat=True))
        item.notes.filter(pk=parent.pk).update(resolved_by=None)
    people = list(member.team.memberships.active())
    named = [*mentioned(text, people), *also_for]
    told = [each for each in people if each != member and (each in named or each.user_id in in_thread)]
    _tell(note, told)
    return told


def keep_comments(
    item: Item, comments: Iterable[Comment], *, author: User | None = None, guest: GuestLink | None = None
) -> None:
    """As notes, for comments that belong to no decision."""
    Note.objects.bulk_create(
        Note(item=item, author=author, guest=guest, text=each.text, quote=each.quote, field=each.field)
        for each in comments
    )


def resolve(member: Membership, item: Item, public_id: str, *, resolved: bool = True) -> None:
    require(member, Role.SUBMITTER)
    item.notes.filter(pk=_thread(item, public_id).pk).update(resolved_by=member.user if resolved else None)


def unread(member: Membership) -> QuerySet[Note]:
    return Note.objects.filter(unread_by=member.user_id, item__team=member.team_id)


def mark_read(member: Membership, item: Item) -> None:
    Note.unread_by.through.objects.filter(user=member.user_id, note__item=item).delete()


def mentioned(text: str, people: Iterable[Membership]) -> list[Membership]:
    """Those whose address, name, or the first part of either follows an @. The longest that fits is meant."""
    handles: dict[str, list[Membership]] = {}
    for person in people:
        email, name = person.user.email.lower(), person.user.name.lower()
        for handle in {email, email.partition("@")[0], name, name.partition(" ")[0]} - {""}:
            handles.setdefault(handle, []).append(person)
    any_handle = "|".join(map(re.escape, sorted(handles, key=len, reverse=True)))
    found = re.findall(rf"(?<![\w.])@({any_handle})(?![\w@-]|\.\w)", text.lower())
    return [person for handle in found for person in handles[handle]]


def _thread(item: Item, public_id: str) -> Note:
    note = item.notes.filter(public_id=public_id, parent=None).first() if public_id.isalnum() else None
    if note is None:
        raise NotFound("There is no such note.")
    return note


def _tell(note: Note, people: Collection[Membership]) -> None:
    note.unread_by.set([each.user_id for each in people])
    lines = [notifications.line_about(note.item), notifications.ItemLine(note.item, note.text)]
    message = notifications.Message(f"A note from {note.author}", lines, f"/items/{note.item.public_id}/")
    for person in people if settings.EMAIL_URL else ():
        if not person.muted_topics.filter(topic=Topic.NOTES).exists():
            notifications.post(message, Topic.NOTES, person)
