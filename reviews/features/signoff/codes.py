"""The code by email that proves who is using a guest's link."""

import secrets
from datetime import timedelta

from django.db.models import F, Q
from django.utils import timezone
from django.utils.crypto import salted_hmac

from reviews.core.errors import Conflict, Invalid
from reviews.models import GuestLink
from reviews.web.mail import send_now

LASTS = timedelta(minutes=30)
GAP = timedelta(minutes=1)
MOST_CODES = 30
MOST_WRONG = 10
"""Both are for the whole life of a link."""
USED_UP = "This link has had too many codes. Please ask for a new link."


def send(link: GuestLink) -> None:
    """Unless one has only just been sent."""
    if link.codes_sent >= MOST_CODES or link.wrong_codes >= MOST_WRONG:
        raise Conflict(USED_UP)
    code = f"{secrets.randbelow(10**6):06}"
    now = timezone.now()
    row = GuestLink.objects.filter(pk=link.pk)
    is_due = Q(code_digest="") | Q(code_sent_at__lt=now - GAP)
    if not row.filter(is_due).update(code_digest=_digest(link, code), code_sent_at=now, codes_sent=F("codes_sent") + 1):
        return
    if not send_now(link.email, "Your code", "signoff/code_email.txt", {"code": code, "team": link.item.team}):
        row.update(code_digest="", codes_sent=F("codes_sent") - 1)
        raise Conflict("The code could not be sent, so nothing is decided. Please try again in a few minutes.")


def use(link: GuestLink, typed: str) -> None:
    """A right code works once. Each try is counted before it is judged, so that many at once gain nothing."""
    row = GuestLink.objects.filter(pk=link.pk)
    if not row.filter(wrong_codes__lt=MOST_WRONG).update(wrong_codes=F("wrong_codes") + 1):
        raise Conflict(USED_UP)
    right = row.filter(code_digest=_digest(link, "".join(typed.split())), code_sent_at__gt=timezone.now() - LASTS)
    if not right.update(code_digest="", wrong_codes=F("wrong_codes") - 1):
        raise Invalid("That code is wrong, or too old. Check it, or have a new one sent.", field="code")


def _digest(link: GuestLink, code: str) -> str:
    return salted_hmac("guest.code", f"{link.digest}:{code}", algorithm="sha256").hexdigest()
