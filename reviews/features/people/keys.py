"""API keys: making, revoking and finding them."""

import secrets
from datetime import timedelta

from django.db import transaction
from django.utils import timezone

from reviews.core import limits
from reviews.core.errors import NotFound
from reviews.core.event_types import EventType
from reviews.engine import events
from reviews.models import ApiKey, Membership, User

KEY_PREFIX = "rd_"
USED_AT_PRECISION = timedelta(minutes=1)
"""A key's last use is stored this seldom, so that most reading requests write nothing."""


@transaction.atomic
def add_key(member: Membership, *, name: str = "", actor: User | None = None) -> str:
    """Return a new key. It cannot be shown again."""
    limits.check(name, field="name", limit=100)
    key = KEY_PREFIX + secrets.token_urlsafe(32)
    stored = ApiKey.objects.create(member=member, name=name, prefix=key[:9], digest=ApiKey.digest_of(key))
    events.audit(EventType.KEY_ADDED, member.team, actor=actor, email=member.user.email, prefix=stored.prefix)
    return key


@transaction.atomic
def revoke_key(member: Membership, key: ApiKey) -> None:
    """People revoke their own keys, and admins any key of their team."""
    if key.member.team_id != member.team_id or not (member.is_admin or key.member_id == member.pk):
        raise NotFound("There is no such key.")
    if ApiKey.objects.filter(pk=key.pk, revoked_at=None).update(revoked_at=timezone.now()):
        events.audit(
            EventType.KEY_REVOKED, member.team, actor=member.user, email=key.member.user.email, prefix=key.prefix
        )


def find_key(key: str) -> ApiKey | None:
    """The stored key, unless it is revoked or its member is deactivated."""
    found = ApiKey.objects.filter(digest=ApiKey.digest_of(key)).select_related("member__user", "member__team").first()
    if not found or found.revoked_at or not (found.member.is_active and found.member.user.is_active):
        return None
    now = timezone.now()
    if found.used_at is None or now - found.used_at > USED_AT_PRECISION:
        ApiKey.objects.filter(pk=found.pk).update(used_at=now)
    return found
