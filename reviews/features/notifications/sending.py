"""One attempt to send a stored message."""

import smtplib
from datetime import timedelta

from django.conf import settings
from django.core.exceptions import ImproperlyConfigured
from django.core.mail import EmailMessage
from django.core.mail.utils import DNS_NAME
from django.urls import reverse

from agents.faults import Fault, LastingFault, PassingFault
from agents.words import storable
from reviews.engine.steps.job import Job, Later
from reviews.models import Membership, Team
from reviews.models.notifications import Notification
from reviews.web.access import in_team

from . import chat

GAPS = (10, 60, 300, 900, 1800, 3600, *[3 * 3600] * 7)
"""Seconds between attempts; about a day in all."""


class NotifyJob(Job):
    deadline = timedelta(minutes=5)

    notification: Notification | None = None
    fault: Fault | None = None

    def prepare(self) -> None:
        notifications = Notification.objects.select_related("team", "channel", "member__user")
        self.notification = notifications.filter(pk=self.step.args["notification"]).first()
        self.lines = self.notification.full_lines() if self.notification else []

    def call(self) -> None:
        if (notification := self.notification) is None:
            return
        try:
            if notification.member:
                _send_email(notification, self.lines, notification.member)
            elif notification.channel:
                link = _link(notification.path, notification.team)
                chat.send(notification.channel.url, notification.subject, self.lines, link)
        except Fault as fault:
            self.fault = fault
        except ImproperlyConfigured as error:
            self.fault = LastingFault(str(error))

    def finish(self) -> Later | None:
        stored = Notification.objects.filter(pk=self.step.args["notification"])
        if self.fault is None:
            stored.update(state=Notification.State.SENT, error="")
            return None
        stored.update(error=storable(str(self.fault))[:500])
        is_test = not (self.notification and self.notification.topic)
        if isinstance(self.fault, PassingFault) and not is_test and self.step.failures < len(GAPS):
            return Later.retry(GAPS[self.step.failures], at_least=self.fault.retry_after)
        stored.update(state=Notification.State.FAILED)
        return None

    def give_up(self, cause: str) -> Later | None:
        self.fault = LastingFault(cause)
        return self.finish()


def _link(path: str, team: Team) -> str:
    """Empty when this process does not know the site's address."""
    return f"{settings.REDRAFT_URL}{in_team(path, team)}" if settings.REDRAFT_URL and path else ""


def _send_email(notification: Notification, lines: list[str], member: Membership) -> None:
    if not (member.is_active and member.user.is_active):
        raise LastingFault("This person has left the team.")
    if not settings.EMAIL_URL:
        raise PassingFault("EMAIL_URL is not set for the worker.")
    where = _link(reverse("notifications"), notification.team) or "Settings, then Notifications"
    paragraphs = [
        f"{notification.subject}:",
        "\n".join(f"• {line}" for line in lines),
        _link(notification.path, notification.team),
        f"You get this as a member of {notification.team} in Redraft. To turn it off: {where}",
    ]
    email = EmailMessage(
        subject=f"[Redraft] {notification.subject}",
        body="\n\n".join(filter(None, paragraphs)) + "\n",
        to=[member.user.email],
        # A fixed id lets a mailbox drop the copy that a crash can cause. The rest keeps auto-replies away.
        headers={
            "Message-ID": f"<{notification.public_id}@{DNS_NAME}>",
            "Auto-Submitted": "auto-generated",
            "X-Auto-Response-Suppress": "All",
        },
    )
    try:
        email.send()
    except smtplib.SMTPRecipientsRefused as error:
        code = next(iter(error.recipients.values()))[0]
        kind = LastingFault if code >= 500 else PassingFault
        raise kind(f"The mail server refused this address ({code}).") from None
    except OSError as error:
        raise PassingFault(f"The mail server did not take the message: {error}") from None
