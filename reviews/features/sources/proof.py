"""How a sender with no API key shows that it knows a source's secret."""

import base64
import hmac
import time

from django.core.exceptions import ImproperlyConfigured
from django.http import HttpRequest
from standardwebhooks import Webhook, WebhookVerificationError

from reviews.models import Source

TOLERANCE_SECONDS = 300


def is_proven(source: Source, request: HttpRequest) -> bool:
    try:
        return bool(source.secret) and _matches(source, request)
    except (ImproperlyConfigured, WebhookVerificationError, ValueError, OverflowError):
        return False


def _matches(source: Source, request: HttpRequest) -> bool:
    key, headers = source.secret.encode(), request.headers
    match source.spec.auth:
        case "token":
            return _is_among(request.GET.get("token", ""), key)
        case "standard":
            Webhook(source.secret).verify(request.body, dict(headers), json_parse=False)
            return True
        case "hmac":
            digest = hmac.digest(key, request.body, "sha256")
            given = headers.get(source.spec.auth_header, "").removeprefix("sha256=")
            return _is_among(given, digest.hex().encode(), base64.b64encode(digest))
        case "slack":
            sent_at = int(headers.get("X-Slack-Request-Timestamp", ""))
            digest = hmac.digest(key, b"v0:%d:%b" % (sent_at, request.body), "sha256")
            is_recent = abs(time.time() - sent_at) <= TOLERANCE_SECONDS
            return is_recent and _is_among(headers.get("X-Slack-Signature", ""), f"v0={digest.hex()}".encode())
    return False


def _is_among(given: str, *right: bytes) -> bool:
    return any(hmac.compare_digest(given.encode(), each) for each in right)
