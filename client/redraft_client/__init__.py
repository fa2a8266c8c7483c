"""Ask a person, through a Redraft server, to approve a draft or a tool call."""

from .clients import AsyncRedraft, Redraft
from .errors import InvalidWebhook, NotApproved, RedraftError, Refused, Unavailable
from .items import Review
from .webhooks import Event, verify_webhook

__all__ = [
    "AsyncRedraft",
    "Event",
    "InvalidWebhook",
    "NotApproved",
    "Redraft",
    "RedraftError",
    "Refused",
    "Review",
    "Unavailable",
    "verify_webhook",
]
