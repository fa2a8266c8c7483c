"""Email that holds a link's token or a code. It is sent within the request, so that neither is ever stored."""

import logging
from typing import Any

from django.conf import settings
from django.core.mail import send_mail
from django.http import HttpRequest
from django.template.loader import render_to_string

logger = logging.getLogger(__name__)


def public_url(request: HttpRequest, path: str) -> str:
    """The address of a page, for a link that is passed on to someone."""
    return settings.REDRAFT_URL + path if settings.REDRAFT_URL else request.build_absolute_uri(path)


def send_now(to: str, subject: str, template: str, context: dict[str, Any]) -> bool:
    """Whether the mail server took it."""
    subject = " ".join(f"{settings.ACCOUNT_EMAIL_SUBJECT_PREFIX}{subject}".split())
    try:
        send_mail(subject, render_to_string(template, context), None, [to])
    except (OSError, ValueError) as error:
        logger.error("An email could not be sent through EMAIL_URL: %r", error)
        return False
    return True
