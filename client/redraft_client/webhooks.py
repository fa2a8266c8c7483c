"""Verifies messages that are signed as the Standard Webhooks specification says."""

import base64
import hmac
import json
import re
import time
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Protocol

from .errors import InvalidWebhook

TOLERANCE_SECONDS = 300


class Headers(Protocol):
    """Wider than `Mapping`, which the headers of Flask and `http.server` are not."""

    def items(self) -> Iterable[tuple[str, str]]: ...


@dataclass(frozen=True)
class Event:
    id: str
    """The same each time that this message is delivered."""
    type: str
    timestamp: datetime
    data: dict[str, Any]


def verify_webhook(body: bytes, headers: Headers, secret: str) -> Event:
    """The event in a request's raw body. Raises `InvalidWebhook` unless it was signed in the last five minutes."""
    # A secret may come without its padding, and the decoder ignores any that is spare.
    key = base64.b64decode(secret.removeprefix("whsec_") + "==")
    if not key:
        raise ValueError("The secret is empty. Copy it from the webhook's page in Redraft.")

    received = {name.lower(): value for name, value in headers.items()}
    id, sent_at, signatures = (received.get(f"webhook-{name}", "") for name in ("id", "timestamp", "signature"))
    if not (id and id.isascii() and signatures.isascii() and re.fullmatch("[0-9]{1,12}", sent_at)):
        raise InvalidWebhook("A webhook-id, webhook-timestamp or webhook-signature header is missing or malformed.")

    digest = hmac.digest(key, f"{id}.{sent_at}.".encode() + body, "sha256")
    expected = f"v1,{base64.b64encode(digest).decode()}"
    # While a secret is being rotated, a message has a signature for the old one and for the new.
    if not any(hmac.compare_digest(expected, signature) for signature in signatures.split()):
        raise InvalidWebhook("No signature matches. Check the secret, and pass the body exactly as it arrived.")
    if abs(time.time() - int(sent_at)) > TOLERANCE_SECONDS:
        raise InvalidWebhook("The message's time is more than five minutes from now. Check both machines' clocks.")

    event = json.loads(body)
    return Event(id, event["type"], datetime.fromisoformat(event["timestamp"]), event["data"])
